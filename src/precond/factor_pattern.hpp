#pragma once

// From the pattern of a square matrix to that of a preconditioner's factors.

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// Where a preconditioner has nonzeros. With an order, its row and column i are the matrix's order[i].
struct FactorPattern {
  StructurePtr structure;
  Buffer<index_t> order = {};
};

/// The matrix's entries at the pattern's positions, with zeros where it has none. The diagonal is `1 + shift`
/// times as large.
Array values_on(const FactorPattern& pattern, const Matrix& matrix, double shift = 0);

// Only the positions of these results mean anything. The first gives the matrix itself where it lacks
// nothing.
MatrixPtr with_symmetric_pattern(const MatrixPtr& matrix);
MatrixPtr within_blocks(const Matrix& matrix, const Buffer<offset_t>& bounds);

}  // namespace spargo::detail
