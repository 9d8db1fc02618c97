#include "direct/scaling.hpp"

#include "core/threads.hpp"
#include "graph/matching.hpp"

#include <bit>

namespace spargo::detail {
namespace {

// These read and write the exponent's bits, since a call of frexp or exp2 takes longer than a short row does.
int exponent_of(double positive) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(positive) >> 52) - 1023;
}

/// The product of two of these stays in range.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(std::clamp(exponent, -510, 510) + 1023) << 52);
}

/// Divides the scale by about the root of `largest`. Gives whether that was far from 1.
bool rescale(double& scale, double largest) {
  if (largest == 0) return false;
  const int change = (exponent_of(largest) + 1) >> 1;
  scale = power_of_two(exponent_of(scale) - change);
  return std::abs(change) > 1;
}

template <class Body>
void for_each_row_of(const GraphView& pattern, const Body& body) {
  parallel_for(pattern.vertices(), threads_for(pattern.edges() / 12),
               [&](offset_t i) { body(static_cast<index_t>(i)); });
}

}  // namespace

template <class W>
Scales scales_for_diagonal(std::span<const W> diagonal) {
  HostVector<double> scale(diagonal.size(), 1.0);
  for (std::size_t i = 0; i < diagonal.size(); ++i) rescale(scale[i], magnitude(diagonal[i]));
  return {scale, scale};
}

template <class W>
Scales equilibrated(const HostMatrix<W>& matrix, bool keeps_symmetry, Scales scales) {
  const GraphView& pattern = matrix.pattern;
  const index_t rows = matrix.rows();
  scales.row.resize(rows, 1.0);
  scales.column.resize(rows, 1.0);
  HostVector<double> of_row(rows), of_column;
  constexpr int most_sweeps = 12;
  bool is_far_off = true;
  for (int sweep = 0; sweep < most_sweeps && is_far_off; ++sweep) {
    const auto measure_row = [&](index_t i, const auto& also) {
      double largest = 0;
      for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
        const double size = magnitude(matrix.values[k]) * (scales.row[i] * scales.column[pattern.target[k]]);
        largest = std::max(largest, size);
        also(pattern.target[k], size);
      }
      of_row[i] = largest;
    };
    if (keeps_symmetry) {
      for_each_row_of(pattern, [&](index_t i) { measure_row(i, [](index_t, double) {}); });
    } else {
      of_column.assign(rows, 0.0);
      for (index_t i = 0; i < rows; ++i)
        measure_row(i, [&](index_t j, double size) { of_column[j] = std::max(of_column[j], size); });
    }
    is_far_off = false;
    for (index_t i = 0; i < rows; ++i) {
      is_far_off |= rescale(scales.row[i], of_row[i]);
      is_far_off |= rescale(scales.column[i], keeps_symmetry ? of_row[i] : of_column[i]);
    }
  }
  return scales;
}

template <class W>
ScaledMatching scaled_matching(const HostMatrix<W>& matrix, const Scales& start) {
  const GraphView& pattern = matrix.pattern;
  // The exponent is logarithm enough. It makes ties of nearly equal entries, which shortens the searches.
  const auto rough_logarithm = [](double size) { return size == 0 ? -HUGE_VAL : exponent_of(size); };
  HostVector<double> weights(pattern.edges());
  for_each_row_of(pattern, [&](index_t i) {
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
      weights[k] = rough_logarithm(magnitude(matrix.values[k]));
  });
  Scaling logarithms{std::vector<double>(matrix.rows()), std::vector<double>(matrix.rows())};
  std::ranges::transform(start.row, logarithms.row.begin(), exponent_of);
  std::ranges::transform(start.column, logarithms.column.begin(), exponent_of);
  Matching matching = maximum_weight_matching(pattern, weights, logarithms);

  ScaledMatching found{std::move(matching.column_of_row), start, matching.unmatched_row < 0};
  if (std::ranges::is_sorted(found.column_of_row)) found.column_of_row.clear();
  if (!found.is_complete) return found;
  const auto as_scale = [](double logarithm) {
    return power_of_two(static_cast<int>(std::clamp(logarithm, -600.0, 600.0) + 1000.5) - 1000);
  };
  std::ranges::transform(logarithms.row, found.scales.row.begin(), as_scale);
  std::ranges::transform(logarithms.column, found.scales.column.begin(), as_scale);
  return found;
}

Scales symmetrised(Scales scales) {
  for (std::size_t i = 0; i < scales.row.size(); ++i)
    scales.row[i] = scales.column[i] =
        power_of_two((exponent_of(scales.row[i]) + exponent_of(scales.column[i])) >> 1);
  return scales;
}

template <class W>
HostVector<W> diagonal_of(const HostMatrix<W>& matrix) {
  HostVector<W> diagonal(matrix.rows());
  for_each_row_of(matrix.pattern, [&](index_t i) {
    const std::span<const index_t> row = matrix.pattern.neighbours(i);
    const auto before = row.size() > 64 ? std::ranges::lower_bound(row, i) - row.begin()
                                        : std::ranges::count_if(row, [i](index_t j) { return j < i; });
    const bool is_stored = before < std::ssize(row) && row[before] == i;
    diagonal[i] = is_stored ? matrix.values[matrix.pattern.start[i] + before] : W(0);
  });
  return diagonal;
}

template <class T, class W>
HostVector<T> scaled_values(const HostMatrix<W>& matrix, const Scales& scales) {
  const GraphView& pattern = matrix.pattern;
  HostVector<T> values(pattern.edges() + 1);
  values.back() = 0;
  for_each_row_of(pattern, [&](index_t i) {
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
      values[k] = static_cast<T>(matrix.values[k] * (scales.row[i] * scales.column[pattern.target[k]]));
  });
  return values;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(W)                                                          \
  template Scales scales_for_diagonal(std::span<const W>);                      \
  template Scales equilibrated(const HostMatrix<W>&, bool, Scales);             \
  template ScaledMatching scaled_matching(const HostMatrix<W>&, const Scales&); \
  template HostVector<W> diagonal_of(const HostMatrix<W>&);                     \
  template HostVector<W> scaled_values(const HostMatrix<W>&, const Scales&);    \
  template HostVector<SingleOf<W>> scaled_values(const HostMatrix<W>&, const Scales&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace spargo::detail
