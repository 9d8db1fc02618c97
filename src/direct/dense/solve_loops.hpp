#pragma once

#include "direct/dense/kernels.hpp"
#include "direct/dense/lanes.hpp"

namespace spargo::detail {
namespace {

/// One right-hand side is bound by reading L, so 32-byte vectors serve on every instruction set. It takes
/// four columns of L at a time. The last vector of x is read whole, and written back as it was past the end.
template <class T>
struct OneColumnLoops : Lanes<T, 32> {
  using Base = Lanes<T, 32>;
  using Base::size, Base::load, Base::load_first, Base::store;
  using typename Base::Real, typename Base::Vector;

  /// The columns lie end to end, and are too short for the processor to see that. This is the way to the same
  /// place in the next group, or further where that is too near.
  static std::ptrdiff_t bytes_ahead(const T* const* lower, int j, int count) {
    const std::ptrdiff_t to_next = count > 1 ? count * sizeof(T) * (lower[j + 1] - lower[j]) : 0;
    return to_next > 3072 ? to_next : 3072;
  }

  static void prefetch(const T* entry, std::ptrdiff_t bytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(entry) + bytes, 0, 2);
  }

  template <int count>
  static void forward_by(const T* const* lower, int j, Region region, T* x) {
    if (region.first_row <= j)
      for (int t = j; t < j + count; ++t)
        for (int i = t + 1; i < j + count; ++i) Base::subtract_product(x + i, lower[t] + i, x + t);
    typename Base::Factor known[count];
    const T* column[count];
    for (int t = 0; t < count; ++t) {
      known[t] = Base::factor(x + j + t);
      column[t] = lower[j + t];
    }
    int i = larger(region.first_row, j + count);
    const std::ptrdiff_t ahead = bytes_ahead(lower, j, count);
    for (; i + size <= region.end_row; i += size) {
      Vector sum = load(x + i);
      for (int t = 0; t < count; ++t) prefetch(column[t] + i, ahead);
      for (int t = 0; t < count; ++t) sum = Base::minus_product(sum, load(column[t] + i), known[t]);
      store(x + i, sum);
    }
    if (i == region.end_row) return;
    Vector sum = load(x + i);
    for (int t = 0; t < count; ++t)
      sum = Base::minus_product(sum, load_first(column[t] + i, region.end_row - i), known[t]);
    store(x + i, sum);
  }

  static Real total(Vector sum) {
    const Vector pairs = sum + Base::swapped(sum);
    if constexpr (Base::reals == 4) {
      return pairs[0] + pairs[2];
    } else {
      return (pairs[0] + pairs[2]) + (pairs[4] + pairs[6]);
    }
  }

  template <int count>
  static void backward_by(const T* const* lower, int j, Region region, T* x) {
    Vector sum[count][Base::parts] = {};
    const T* column[count];
    for (int t = 0; t < count; ++t) column[t] = lower[j + t];
    const auto add = [&](int t, Vector entries, Vector known) {
      sum[t][0] = Base::fused(entries, known, sum[t][0]);
      if constexpr (Base::parts == 2) sum[t][1] = Base::fused(entries, Base::swapped(known), sum[t][1]);
    };
    int i = larger(region.first_row, j + count);
    const std::ptrdiff_t ahead = bytes_ahead(lower, j, count);
    for (; i + size <= region.end_row; i += size) {
      for (int t = 0; t < count; ++t) prefetch(column[t] + i, -ahead);
      for (int t = 0; t < count; ++t) add(t, load(column[t] + i), load(x + i));
    }
    if (const int left = region.end_row - i; left > 0)
      for (int t = 0; t < count; ++t) add(t, load_first(column[t] + i, left), load_first(x + i, left));

    for (int t = count - 1; t >= 0; --t) {
      Real* const own = Base::parts_of(x + j + t);
      if constexpr (Base::parts == 2) {
        own[0] -=
            total(sum[t][0] * Base::made_of([](int k) { return static_cast<Real>(k % 2 == 0 ? 1 : -1); }));
        own[1] -= total(sum[t][1]);
      } else {
        own[0] -= total(sum[t][0]);
      }
      if (region.first_row <= j)
        for (int row = j + count - 1; row > j + t; --row)
          Base::subtract_product(x + j + t, column[t] + row, x + row);
    }
  }

  static void forward(const T* const* lower, Region region, T* x) {
    int j = region.first_column;
    for (; j + 4 <= region.end_column; j += 4) forward_by<4>(lower, j, region, x);
    if (region.end_column - j == 3) forward_by<3>(lower, j, region, x);
    if (region.end_column - j == 2) forward_by<2>(lower, j, region, x);
    if (region.end_column - j == 1) forward_by<1>(lower, j, region, x);
  }

  static void backward(const T* const* lower, Region region, T* x) {
    int j = region.end_column - (region.end_column - region.first_column) % 4;
    if (region.end_column - j == 3) backward_by<3>(lower, j, region, x);
    if (region.end_column - j == 2) backward_by<2>(lower, j, region, x);
    if (region.end_column - j == 1) backward_by<1>(lower, j, region, x);
    for (j -= 4; j >= region.first_column; j -= 4) backward_by<4>(lower, j, region, x);
  }
};

/// Many right-hand sides. The tile's vectors run along the rows of X, so L is read where it lies.
template <class T>
struct ManyColumnLoops {
  static constexpr int group = Tile<T>::columns;
  static constexpr int panel = 32, rows_in_cache = 96;

  const T* const* lower;
  T* x;
  std::ptrdiff_t lead;
  int width;

  T* row(int i) const { return x + i * lead; }

  /// X(first + r) ← X(first + r) − Σₜ entry(t, r) X(source + t), for the rows of one group that are under
  /// `end`.
  template <class Entry>
  void subtract(int first, int end, int source, int depth, const Entry& entry) const {
    if (depth <= 0) return;
    for (int k = 0; k < width; k += Tile<T>::rows) {
      T* tile[group];
      for (int r = 0; r < group; ++r) tile[r] = first + r < end ? row(first + r) + k : nullptr;
      Tile<T>::subtract(width - k, depth, row(source) + k, lead, entry, false, tile);
    }
  }

  void forward(Region region) const {
    for (int left = region.first_column; left < region.end_column; left += panel) {
      const int right = smaller(left + panel, region.end_column);
      const auto subtract_from = [&](int first, int end, int depth) {
        subtract(first, end, left, depth,
                 [from = lower + left, first](int t, int r) { return from[t] + first + r; });
      };
      for (int first = left; region.first_row <= left && first < right; first += group) {
        subtract_from(first, right, first - left);
        for (int i = first + 1; i < smaller(first + group, right); ++i)
          for (int j = first; j < i; ++j) Tile<T>::subtract_multiple(row(i), row(j), lower[j] + i, width);
      }
      for (int first = larger(region.first_row, right); first < region.end_row; first += group)
        subtract_from(first, region.end_row, right - left);
    }
  }

  void backward(Region region) const {
    const int last_panel = region.end_column - 1 - (region.end_column - 1 - region.first_column) % panel;
    for (int left = last_panel; left >= region.first_column; left -= panel) {
      const int right = smaller(left + panel, region.end_column);
      const auto subtract_rows = [&](int first, int top, int bottom) {
        const T* column[group];
        for (int r = 0; r < group; ++r) column[r] = lower[smaller(first + r, right - 1)] + top;
        subtract(first, right, top, bottom - top, [&column](int t, int r) { return column[r] + t; });
      };
      for (int top = larger(region.first_row, right); top < region.end_row; top += rows_in_cache)
        for (int first = left; first < right; first += group)
          subtract_rows(first, top, smaller(top + rows_in_cache, region.end_row));
      if (region.first_row > left) continue;
      for (int first = right - 1 - (right - 1 - left) % group; first >= left; first -= group) {
        const int end = smaller(first + group, right);
        subtract_rows(first, end, right);
        for (int j = end - 2; j >= first; --j)
          for (int i = j + 1; i < end; ++i) Tile<T>::subtract_multiple(row(j), row(i), lower[j] + i, width);
      }
    }
  }
};

template <class T>
void forward_substitution(const T* const* lower, Region region, T* x, std::ptrdiff_t lead, int width) {
  if (width == 1) return OneColumnLoops<T>::forward(lower, region, x);
  ManyColumnLoops<T>{lower, x, lead, width}.forward(region);
}

template <class T>
void backward_substitution(const T* const* lower, Region region, T* x, std::ptrdiff_t lead, int width) {
  if (region.first_column == region.end_column) return;
  if (width == 1) return OneColumnLoops<T>::backward(lower, region, x);
  ManyColumnLoops<T>{lower, x, lead, width}.backward(region);
}

}  // namespace
}  // namespace spargo::detail
