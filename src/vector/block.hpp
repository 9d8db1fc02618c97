#pragma once

#include <spargo/detail/block.hpp>

#include "device/array.hpp"

namespace spargo::detail {

inline offset_t line_count(const Block& block) {
  return block.order == Order::column_major ? block.cols : block.rows;
}
inline offset_t line_length(const Block& block) {
  return block.order == Order::column_major ? block.rows : block.cols;
}
inline offset_t row_step(const Block& block) { return block.order == Order::column_major ? 1 : block.pitch; }
inline offset_t column_step(const Block& block) {
  return block.order == Order::column_major ? block.pitch : 1;
}

/// The number of entries. Throws for a shape that cannot be.
offset_t dense_size(offset_t rows, offset_t cols);
/// Not initialised, with no gaps between its lines.
Block make_block(const QueuePtr& queue, Type type, offset_t rows, offset_t cols, Order order);
/// A vector with a positive stride and no list of positions, or an interleaved panel, as a block.
Block as_block(const Array& columns);
/// For one shape. The target has no gaps.
void copy_block(const Block& target, const Block& source);
/// The block itself where it has that order, no gaps and no conjugation, else such a copy.
Block plain_block(const Block& block, Order order);
/// A copy with no gaps, on the same queue.
Block copy_of(const Block& block, Order order);
/// The row and the column of the first NaN or infinity, column by column.
std::optional<std::pair<offset_t, offset_t>> first_not_finite(const Block& block);

}  // namespace spargo::detail
