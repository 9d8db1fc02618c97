#include "direct/inverse_error.hpp"

#include "expression/program.hpp"
#include "graph/hash.hpp"
#include "sparse/toolbox.hpp"
#include "vector/block.hpp"

namespace spargo::detail {
namespace {

/// Infinite where any is NaN.
double largest_size(const Term& values) {
  return value_of(evaluate_scalar(where(is_nan(values), HUGE_VAL, abs(values)), Type::f64, Reduction::max));
}

}  // namespace

double error_on_diagonal(const Matrix& matrix, const Array& inverse) {
  const Term products = matrix.values() * inverse;
  return largest_size((row_sums(matrix.structure(), products) - 1.0) /
                      row_sums(matrix.structure(), abs(products)));
}

double error_in_sample(const Structure& pattern, const Array& inverse, const RoughSolve& solve) {
  constexpr int samples = 4;
  const auto row_of_sample = [&](int k) { return static_cast<offset_t>(scrambled(k + 1) % pattern.rows()); };
  const Block b = make_block(pattern.queue(), inverse.type, pattern.rows(), samples, Order::column_major);
  const Block x = make_block(pattern.queue(), inverse.type, pattern.rows(), samples, Order::column_major);
  evaluate(b.values, 0.0);
  for (int k = 0; k < samples; ++k) evaluate(slice(column_of(b, k), row_of_sample(k), 1), 1.0);
  solve(b, x);

  double worst = 0;
  for (int k = 0; k < samples; ++k) {
    const offset_t first = pattern.row_start().read(row_of_sample(k));
    const offset_t count = pattern.row_start().read(row_of_sample(k) + 1) - first;
    const Array wanted = at_positions(column_of(x, k), slice(as_array(pattern.column()), first, count));
    worst =
        std::max(worst, largest_size(slice(inverse, first, count) - wanted) / largest_size(column_of(x, k)));
  }
  return worst;
}

}  // namespace spargo::detail
