#pragma once

// Steps from the pattern of a square matrix to that of its incomplete factors. Only the positions of a
// resulting matrix mean anything.

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// These two give the matrix itself where it lacks nothing.
MatrixPtr with_diagonal(const MatrixPtr& matrix);
MatrixPtr with_mirror_image(const MatrixPtr& matrix);

MatrixPtr within_blocks(const Matrix& matrix, const Buffer<offset_t>& bounds);

/// For symmetric positions. Each row has the first colour that no earlier row joined to it has.
Buffer<index_t> first_fit_colours(const Structure& graph);
/// The rows by those colours, for any positions.
Buffer<index_t> order_by_colour(const MatrixPtr& matrix);

/// With the entries that elimination makes in up to that many generations. It works on the host.
StructurePtr with_fill(const StructurePtr& structure, int levels);

}  // namespace spargo::detail
