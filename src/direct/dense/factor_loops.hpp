#pragma once

#include "direct/dense/kernels.hpp"
#include "direct/dense/lanes.hpp"

namespace spargo::detail {
namespace {

/// kernels.hpp says what each does.
template <class T>
struct FactorLoops : Tile<T> {
  using Base = Tile<T>;
  using Base::columns, Base::rows, Base::size, Base::load, Base::store;
  using typename Base::Real, typename Base::Vector;

  static void pack(T* const* from, int depth, int top, int first_row, int end_row, T* strip) {
    if (top >= first_row && top + rows <= end_row) {
      for (int t = 0; t < depth; ++t)
        for (int i = 0; i < rows; i += size) store(strip + t * rows + i, load(from[t] + top + i));
      return;
    }
    for (int i = 0; i < rows; i += size) {
      const int row = top + i;
      const bool is_inside = row + size > first_row && row < end_row;
      for (int t = 0; t < depth; ++t)
        store(strip + t * rows + i,
              is_inside ? Base::spliced(Vector{}, first_row - row, load(from[t] + row)) : Vector{});
    }
  }

  static void unpack(const T* strip, int depth, int top, int first_row, int end_row, T* const* to) {
    if (top >= first_row && top + rows <= end_row) {
      for (int t = 0; t < depth; ++t)
        for (int i = 0; i < rows; i += size) store(to[t] + top + i, load(strip + t * rows + i));
      return;
    }
    for (int i = 0; i < rows; i += size) {
      const int row = top + i;
      if (row + size <= first_row || row >= end_row) continue;
      for (int t = 0; t < depth; ++t)
        store(to[t] + row, Base::spliced(load(to[t] + row), first_row - row, load(strip + t * rows + i)));
    }
  }

  static void solve_strip(T* strip, int depth, const T* lower, int lead) {
    for (int first = 0; first < depth; first += columns) {
      T* group[columns];
      for (int j = 0; j < columns; ++j) group[j] = first + j < depth ? strip + (first + j) * rows : nullptr;
      const auto entry = [&](std::ptrdiff_t t, int j) { return lower + t * lead + first + j; };
      if (first > 0) Base::template subtract_of<3>(first, strip, rows, entry, false, group);
      for (int j = 1; j < columns && group[j]; ++j)
        for (int t = 0; t < j; ++t) Base::subtract_multiple(group[j], group[t], entry(first + t, j), rows);
    }
  }

  static double combine(const T* strip, int depth, const Combination<T>* combinations, T* result) {
    Vector largest[3] = {};
    for (int t = 0; t < depth; ++t) {
      const Combination<T>& how = combinations[t];
      const auto own = Base::factor(&how.own), other = Base::factor(&how.other);
      for (int v = 0; v < 3; ++v) {
        Vector sum = Base::plus_product(Vector{}, load(strip + t * rows + v * size), own);
        if (how.partner != t)
          sum = Base::plus_product(sum, load(strip + how.partner * rows + v * size), other);
        store(result + t * rows + v * size, sum);
        const Vector magnitude = sum > -sum ? sum : -sum;
        largest[v] = largest[v] > magnitude ? largest[v] : magnitude;
      }
    }
    for (int v = 1; v < 3; ++v) largest[0] = largest[0] > largest[v] ? largest[0] : largest[v];
    Real of_all = 0;
    for (int k = 0; k < Base::reals; ++k) of_all = of_all > largest[0][k] ? of_all : largest[0][k];
    return of_all;
  }

  // A strip of B stays in the first-level cache while those of A pass by from the second.
  static void update(const T* a, const T* b, int depth, bool conjugate, T* const* c, Region region) {
    for (int left = region.first_column / rows * rows; left < region.end_column; left += rows) {
      const int first_group = larger(left, region.first_column / columns * columns);
      for (int top = larger(left, region.first_row); top < region.end_row; top += rows) {
        const int bottom = smaller(top + rows, region.end_row);
        for (int group = first_group; group < smaller(left + rows, region.end_column); group += columns) {
          const int first = larger(top, group / size * size);
          T* tile[columns];
          for (int j = 0; j < columns; ++j) {
            const bool is_inside = group + j >= region.first_column && group + j < region.end_column;
            tile[j] = is_inside ? c[group + j] + first : nullptr;
            if (!is_inside) continue;
            for (int line = 0; line <= 3 * vector_bytes; line += 64)
              __builtin_prefetch(reinterpret_cast<const char*>(tile[j]) + line, 1);
            __builtin_prefetch(tile[j] + rows - 1, 1);
          }
          const T* const own_b = b + std::ptrdiff_t{left} * depth + (group - left);
          const auto entry = [own_b](std::ptrdiff_t t, int j) { return own_b + t * rows + j; };
          Base::subtract(bottom - first, depth, a + std::ptrdiff_t{top} * depth + (first - top), rows, entry,
                         conjugate, tile);
        }
      }
    }
  }

  static void update_rank_one(const T* a, const T* b, T* const* c, Region region) {
    for (int j = region.first_column; j < region.end_column; ++j) {
      const int first = j / size * size;
      Base::subtract_multiple(c[j] + first, a + first, b + j, region.end_row - first);
    }
  }
};

}  // namespace
}  // namespace spargo::detail
