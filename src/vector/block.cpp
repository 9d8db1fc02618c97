#include "vector/block.hpp"

#include "core/error.hpp"
#include "expression/program.hpp"
#include "kernels/launch.hpp"

namespace spargo::dialect {
template <class V>
struct BlockKernels {
  SPARGO_KERNEL_FILE("vector/block", V);
#include "vector/block.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

bool has_gaps(const Block& block) { return block.values.size != block.rows * block.cols; }

Array line_of(const Block& block, offset_t first, offset_t size, offset_t step) {
  return size == 0 ? slice(block.values, 0, 0) : slice(block.values, first, size, step);
}

}  // namespace

Block in_mode(Block block, Mode mode) {
  if (mode == Mode::plain) return block;
  std::swap(block.rows, block.cols);
  std::swap(block.row_split, block.col_split);
  block.order = block.order == Order::column_major ? Order::row_major : Order::column_major;
  block.conjugated ^= mode == Mode::adjoint && is_complex(block.values.type);
  return block;
}

Block columns_of(const Block& block, offset_t first, offset_t count) {
  if (first < 0 || count < 0 || count > block.cols - first)
    fail("a matrix of {} columns does not have those from {} up to {}", block.cols, first, first + count);
  Block part = block;
  part.cols = count;
  if (block.col_split) fail("the columns of this matrix are distributed over ranks, so none can be picked");
  const offset_t span = part.rows * count == 0 ? 0 : (line_count(part) - 1) * part.pitch + line_length(part);
  part.values = line_of(block, first * column_step(block), span, 1);
  return part;
}

Array column_of(const Block& block, offset_t index) {
  if (index < 0 || index >= block.cols) fail("there is no column {} among {}", index, block.cols);
  return with_split(line_of(block, index * column_step(block), block.rows, row_step(block)), block.row_split);
}

Array row_of(const Block& block, offset_t index) {
  if (index < 0 || index >= block.rows) fail("there is no row {} among {}", index, block.rows);
  return column_of(in_mode(block, Mode::transposed), index);
}

offset_t dense_size(offset_t rows, offset_t cols) {
  offset_t count = 0;
  if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &count))
    fail("a dense matrix cannot be {} x {}", rows, cols);
  return count;
}

Block make_block(const QueuePtr& queue, Type type, offset_t rows, offset_t cols, Order order) {
  return {make_array(queue, type, dense_size(rows, cols)), rows, cols, order};
}

Block as_block(const Array& columns) {
  assert(!columns.places && columns.stride > 0 && columns.pitch <= 1);
  const offset_t span = columns.size == 0 ? 0 : (columns.size - 1) * columns.stride + columns.columns;
  Block block{{columns.memory, columns.type, false, columns.offset, span}, columns.size, columns.columns};
  block.row_split = columns.split;
  if (columns.stride > 1) {
    block.order = Order::row_major;
    block.pitch = columns.stride;
  }
  return block;
}

void copy_block(const Block& target, const Block& source) {
  const Array &to = target.values, &from = source.values;
  if (to.size == 0) return;
  if (target.order == source.order && !has_gaps(source))
    return evaluate(to, source.conjugated ? conj(from) : from);
  if (overlap(to, from)) return copy_block(target, copy_of(source, target.order));
  const QueuePtr& queue = queue_of(to);
  check_same_device(*queue, *queue_of(from));
  const offset_t lines = line_count(target), length = line_length(target);
  const bool alike = target.order == source.order;
  in_order_with(*queue, {queue_of(from)}, [&] {
    with_type(to.type, [&]<class V>() {
      using Kernels = dialect::BlockKernels<V>;
      launch(queue, alike ? SPARGO_KERNEL(Kernels, close_gaps) : SPARGO_KERNEL(Kernels, transpose_lines),
             alike ? to.size : lines * divide_up(length, 8), lines, length, from_start(from), from.offset,
             source.pitch, from_start(to), to.offset);
    });
  });
  if (source.conjugated) evaluate(to, conj(to));
}

Block copy_of(const Block& block, Order order) {
  Block copy = make_block(queue_of(block.values), block.values.type, block.rows, block.cols, order);
  copy_block(copy, block);
  copy.row_split = block.row_split;
  copy.col_split = block.col_split;
  return copy;
}

Block plain_block(const Block& block, Order order) {
  return block.order == order && !has_gaps(block) && !block.conjugated ? block : copy_of(block, order);
}

std::optional<std::pair<offset_t, offset_t>> first_not_finite(const Block& block) {
  if (!has_gaps(block) && !any(is_not_finite(block.values))) return std::nullopt;
  for (offset_t j = 0; j < block.cols; ++j)
    if (const offset_t row = first_not_finite(column_of(block, j)); row >= 0) return std::pair(row, j);
  return std::nullopt;
}

}  // namespace spargo::detail
