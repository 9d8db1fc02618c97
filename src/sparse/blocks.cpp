#include "sparse/blocks.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
template <class V>
struct BlockKernels {
  SPARGO_KERNEL_FILE("sparse/blocks", V);
#include "sparse/blocks.kernel"
};
static_assert(LARGEST_BLOCK == detail::largest_block);
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::BlockKernels;

StructurePtr in_blocks(const StructurePtr& nodes, int height, int width) {
  return height == 1 && width == 1 ? nodes : std::make_shared<Structure>(Blocks{nodes, height, width});
}

Buffer<offset_t> row_starts_of(const Blocks& blocks) {
  const Structure& nodes = *blocks.nodes;
  const index_t rows = nodes.rows() * blocks.height;
  Buffer<offset_t> row_start(nodes.queue(), offset_t{rows} + 1);
  launch(nodes.queue(), SPARGO_KERNEL(BlockKernels<float>, start_block_rows), row_start.size(), rows,
         blocks.height, blocks.width, nodes.row_start(), row_start);
  return row_start;
}

Buffer<index_t> columns_of(const Blocks& blocks, const Buffer<offset_t>& row_start) {
  const Structure& nodes = *blocks.nodes;
  const index_t rows = nodes.rows() * blocks.height;
  const int shift = nodes.team_shift();
  Buffer<index_t> column(nodes.queue(), nodes.entries() * blocks.height * blocks.width);
  launch(nodes.queue(), SPARGO_KERNEL(BlockKernels<float>, list_block_columns), offset_t{rows} << shift, rows,
         shift, blocks.height, blocks.width, nodes.row_start(), nodes.column(), row_start, column);
  return column;
}

StructurePtr node_structure(const Structure& structure, int node_size) {
  const QueuePtr& queue = structure.queue();
  const index_t nodes = structure.rows() / node_size;
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{nodes} + 1);
  const auto merge = [&](const Buffer<index_t>& column) {
    launch(queue, SPARGO_KERNEL(BlockKernels<float>, merge_node_rows), nodes, nodes, node_size,
           structure.row_start(), structure.column(), start, column);
  };
  merge({});
  exclusive_scan(start);
  const Buffer<index_t> column(queue, start.read(nodes));
  if (column.size() > 0) merge(column);
  return std::make_shared<Structure>(nodes, start, column);
}

Array transposed_block_values(const Matrix& matrix) {
  const Blocks& blocks = matrix.structure()->blocks();
  const Transposed& transposed = blocks.nodes->transposed();
  const Structure& nodes = *transposed.structure;
  Array values = make_array(matrix.queue(), matrix.type(), matrix.entries());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(BlockKernels<V>, transpose_blocks), nodes.entries(),
           arg<"blocks">(nodes.entries()), arg<"height">(blocks.height), arg<"width">(blocks.width),
           arg<"node_of">(rows_of_entries(nodes.row_start(), nodes.entries())),
           arg<"new_start">(nodes.row_start()), arg<"new_column">(nodes.column()),
           arg<"source">(transposed.source), arg<"node_start">(blocks.nodes->row_start()),
           arg<"value">(matrix.values()), arg<"new_value">(values));
  });
  return values;
}

MatrixPtr block_magnitudes(const Matrix& matrix) {
  const Blocks& blocks = matrix.structure()->blocks();
  const Structure& nodes = *blocks.nodes;
  const int shift = nodes.team_shift();
  const Array sums = make_array(matrix.queue(), real_of(matrix.type()), nodes.entries());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(BlockKernels<V>, add_up_blocks), offset_t{nodes.rows()} << shift,
           nodes.rows(), shift, blocks.height, blocks.width, nodes.row_start(), matrix.values(), sums);
  });
  return std::make_shared<Matrix>(blocks.nodes, sums);
}

}  // namespace spargo::detail
