#pragma once

#include <spargo/detail/term.hpp>

namespace spargo::detail {

/// A dense matrix in memory. Its lines are its columns or its rows, as the order says, and are contiguous.
struct Block {
  Array values;  ///< From its first entry to its last.
  std::int64_t rows = 0, cols = 0;
  Order order = Order::column_major;
  std::int64_t pitch = order == Order::column_major ? rows : cols;  ///< From one line to the next.
  bool conjugated = false;                                          ///< Only for a block that is read.
  /// With one, it is a rank's rows or columns of a larger matrix; with both, its diagonal block.
  SplitPtr row_split = nullptr, col_split = nullptr;
};

Block in_mode(Block block, Mode mode);
/// These throw for a part that the block lacks.
Block columns_of(const Block& block, std::int64_t first, std::int64_t count);
Array column_of(const Block& block, std::int64_t index);
Array row_of(const Block& block, std::int64_t index);

Term product(const Block& block, const Term& x);

}  // namespace spargo::detail
