// Hager's ascent over the unit vectors (1984), with Higham's extra vector for where that is misled (1988).

#include "direct/condition.hpp"

#include "expression/program.hpp"
#include "sparse/toolbox.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

double estimated_condition(const FactorSet& factors) {
  const Matrix& matrix = *factors.matrix();
  if (matrix.rows() == 0) return 1;
  if (!factors.facts().zero_pivots.empty()) return HUGE_VAL;
  const auto rows = static_cast<double>(matrix.rows());
  const auto reduced = [](const Term& sizes, Reduction reduction) {
    return value_of(
        evaluate_scalar(sizes, reduction == Reduction::argmax ? Type::i64 : Type::f64, reduction));
  };

  const Array x = constant_array(matrix.queue(), matrix.type(), matrix.rows(), 1 / rows);
  const Term row = convert(positions(matrix.rows()), Type::f64);
  const auto norm_after_solve = [&] {
    factors.solve(Mode::plain, as_block(x), as_block(x));
    return reduced(abs(x), Reduction::sum);
  };
  double largest = norm_after_solve();
  for (int step = 0; step < 4; ++step) {
    evaluate(x, where(is_zero(x), 1.0, x / abs(x)));
    factors.solve(Mode::adjoint, as_block(x), as_block(x));
    evaluate(x, convert(where(equal(row, reduced(abs(x), Reduction::argmax)), 1.0, 0.0), x.type));
    const double found = norm_after_solve();
    if (!(found > largest)) break;
    largest = found;
  }
  const Term is_even = equal(convert(convert(row / 2.0, Type::i64), Type::f64), row / 2.0);
  evaluate(x, convert(where(is_even, 1.0, -1.0) * (1.0 + row / std::max(rows - 1, 1.0)), x.type));
  largest = std::max(largest, norm_after_solve() / (1.5 * rows));

  return largest *
         reduced(row_sums(matrix.structure(), abs(matrix.values()), Mode::transposed), Reduction::max);
}

}  // namespace spargo::detail
