// Hager's ascent over the unit vectors (1984), with Higham's extra vector for where that is misled (1988).

#include "direct/condition.hpp"

#include <algorithm>

namespace spargo::detail {

template <class W>
double estimated_condition(const HostMatrix<W>& matrix, const DirectFactors<W>& factors) {
  const index_t rows = matrix.rows();
  if (rows == 0) return 1;
  if (!factors.facts.zero_pivots.empty()) return HUGE_VAL;
  std::vector<double> column_sum(rows);
  for (offset_t k = 0; k < matrix.pattern.edges(); ++k)
    column_sum[matrix.pattern.target[k]] += std::abs(matrix.values[k]);

  std::vector<W> x(rows, W(1.0 / rows));
  const ColumnSpan<W> column{x.data(), rows, 1};
  const auto norm_after_solve = [&] {
    factors.solve(Mode::plain, column, column);
    double sum = 0;
    for (const W value : x) sum += std::abs(value);
    return sum;
  };
  double largest = norm_after_solve();
  for (int step = 0; step < 4; ++step) {
    for (W& value : x) value = value == W(0) ? W(1) : value / std::abs(value);
    factors.solve(Mode::adjoint, column, column);
    const auto steepest = std::ranges::max_element(x, {}, [](W value) { return std::abs(value); });
    std::ranges::fill(x, W(0));
    *steepest = 1;
    const double found = norm_after_solve();
    if (!(found > largest)) break;
    largest = found;
  }
  for (index_t i = 0; i < rows; ++i) x[i] = (i % 2 == 0 ? 1 : -1) * (1 + i / std::max(rows - 1.0, 1.0));
  return std::ranges::max(column_sum) * std::max(largest, norm_after_solve() / (1.5 * rows));
}

template double estimated_condition(const HostMatrix<double>&, const DirectFactors<double>&);
template double estimated_condition(const HostMatrix<std::complex<double>>&,
                                    const DirectFactors<std::complex<double>>&);

}  // namespace spargo::detail
