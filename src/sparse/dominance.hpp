#pragma once

// What the diagonal of a square matrix shows.

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// For each row, the sum of the other entries' magnitudes over that of the diagonal one. It is Inf where the
/// diagonal entry is zero, and NaN where all entries are.
Array off_diagonal_ratios(const SparseOperator& matrix);

/// The sign that the real parts of the diagonal share, or 0 where they have none in common.
int sign_of_diagonal(const SparseOperator& matrix);

/// All that can be said cheaply of definiteness.
inline bool may_be_definite(const SparseOperator& matrix) {
  return matrix.is_hermitian() && sign_of_diagonal(matrix) != 0;
}

}  // namespace spargo::detail
