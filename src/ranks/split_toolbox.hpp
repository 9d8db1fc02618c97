#pragma once

// As sparse/toolbox.hpp, for matrices that may be distributed. They are then collective.

#include "ranks/split_matrix.hpp"

namespace spargo::detail {

SparseOperatorPtr whole_product(const SparseOperator& a, const SparseOperator& b);
SparseOperatorPtr whole_sum(double alpha, const SparseOperator& a, double beta, const SparseOperator& b);
SparseOperatorPtr whole_in_mode(const SparseOperator& matrix, Mode mode);
/// From each rank's block on the diagonal. The splits may be null.
SparseOperatorPtr block_diagonal(const MatrixPtr& own, const SplitPtr& rows, const SplitPtr& cols);
SparseOperatorPtr whole_diagonal(const Array& diagonal);

/// For a product that has the symmetry of `model`, but for rounding that cancellation may have made large:
/// the mean of it and its adjoint or transpose. Where the model has no symmetry, it is the product itself.
SparseOperatorPtr symmetric_like(const SparseOperator& model, const SparseOperatorPtr& product);

/// The matrix whose row i on this rank has only a 1, in column chosen[i]. The rows' split may be null where
/// that of the columns is.
SparseOperatorPtr selection_matrix(const LinearOperator& like, const SplitPtr& rows, const Extent& cols,
                                   const List& chosen);

}  // namespace spargo::detail
