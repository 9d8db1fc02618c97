// A dense row and column, as from a constraint or a supply rail, joins all unknowns in two steps. Aggregation
// then makes one aggregate, and elimination fills the whole matrix. Leaving it out of the preconditioner is a
// change of rank 2, which costs a Krylov method a few iterations.

#include "precond/dense_rows.hpp"

#include <cmath>

namespace spargo::detail {

SparseOperatorPtr without_dense_rows(const SparseOperatorPtr& matrix) {
  const auto rows = static_cast<double>(matrix->height().total());
  // The first bound is that of approximate minimum degree.
  const double longest_sparse =
      std::max(10 * std::sqrt(rows), 20 * static_cast<double>(matrix->entries()) / std::max(rows, 1.0));
  if (matrix->longest_row() <= longest_sparse) return matrix;

  const Array diagonal = matrix->diagonal();
  const Term is_dense = less(static_cast<offset_t>(longest_sparse), matrix->row_lengths());
  Term pivot = diagonal;
  if (any(both(is_dense, is_zero(diagonal)))) {
    // A multiplier has no diagonal entry, so it gets the size of its Schur complement with a diagonal A.
    const SparseOperatorPtr squares =
        matrix->mapped([&](const Term& value) { return convert(abs_squared(value), diagonal.type); });
    const Term schur = squares->formula(Mode::plain, where(diagonal, 1.0 / diagonal, 0.0));
    pivot = where(diagonal, diagonal, evaluated(matrix->queue(), schur));
  }
  return matrix->decoupled(evaluated(matrix->queue(), where(is_dense, where(pivot, pivot, 1.0), 0.0)));
}

}  // namespace spargo::detail
