#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// The inverse of L U, from one matrix that holds U and, below it, an L with ones on its diagonal. With
/// orders, entry (i, j) of L U stands for entry (row_order[i], column_order[j]). With `sweeps`, that many
/// Jacobi sweeps stand in for each triangular solve.
OperatorPtr inverse_of_factors(const MatrixPtr& factors, const Buffer<index_t>& row_order,
                               const Buffer<index_t>& column_order, int sweeps);

/// The first row whose diagonal entry cannot be divided by, or -1.
offset_t first_unusable_pivot(const Matrix& factors);

// For a Report.
std::string zero_pivot_note(offset_t row);
std::string describe_fill(offset_t entries, const Matrix& matrix);

}  // namespace spargo::detail
