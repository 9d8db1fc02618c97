#pragma once

// Matrices of small dense blocks, as nodes with several unknowns give. Their values stay in CSR order, so all
// other code takes them as it does any matrix.

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// The most rows or columns of a block.
inline constexpr int largest_block = 8;

/// Whether square blocks of that size are full enough. Their zeros cost less than the indices that they save,
/// up to about this point.
inline bool fills_blocks(offset_t entries, offset_t blocks, offset_t size) {
  return size > 1 && 3 * blocks * size * size <= 4 * entries;
}

/// The structure with a block for each entry of `nodes`. For blocks of 1 × 1 that is `nodes` itself.
StructurePtr in_blocks(const StructurePtr& nodes, int height, int width);
/// For Structure: the CSR arrays of such a structure.
Buffer<offset_t> row_starts_of(const Blocks& blocks);
Buffer<index_t> columns_of(const Blocks& blocks, const Buffer<offset_t>& row_start);

/// For a square structure: the connections between its nodes, which are `node_size` rows each.
StructurePtr node_structure(const Structure& structure, int node_size);

// These take a matrix that has blocks.
/// In the order of the structure's transposed_positions.
Array transposed_block_values(const Matrix& matrix);
/// The matrix between nodes that has the sum of each block's magnitudes.
MatrixPtr block_magnitudes(const Matrix& matrix);

}  // namespace spargo::detail
