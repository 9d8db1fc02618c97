#pragma once

// A sweep as the loops that the host runs on each tile. A panel counts as one long vector of its interleaved
// entries, so a tile of its rows has as many strips of `tile_size` entries as it has columns.

#include "expression/loops.hpp"
#include "expression/pass.hpp"
#include "expression/reducers.hpp"

#include <span>

namespace spargo::detail {

struct alignas(64) Tile {
  std::byte bytes[tile_size * sizeof(AnyValue)];
};

/// Where a strip's values are: in a contiguous array, or in one of the thread's own tiles.
struct Place {
  std::byte* array = nullptr;
  int item_size = 0;
  int tile = 0;
  int wrap = 0;  ///< Where the tiles from that one on hold all strips: their entries, less 1.

  void* at(offset_t first, Tile* tiles) const {
    return array ? array + first * item_size : tiles[tile].bytes + (first & wrap) * item_size;
  }
};

/// One loop over a tile. With none of the first five, it numbers the entries.
struct Instruction {
  Loop loop = nullptr;
  CombinationLoop combination = nullptr;
  MoveLoop move = nullptr;
  const BoundLeaf* leaf = nullptr;
  int reduction = -1;
  const Array* moved = nullptr;
  Place result = {};
  Place operands[3] = {};
  // Of a combination: each term's uniform factor if it has one, its sign, and their product for this run.
  const Node* factors[most_terms] = {};
  double signs[most_terms] = {}, scales[most_terms] = {};
};

struct RunningReduction {
  Reducer reducer;
  std::vector<std::byte> states;  ///< Of each tile, column after column.
  const Array* result;
};

struct TileCode {
  /// The pass and the statements must outlive it.
  TileCode(const Pass& pass, std::span<const Statement> sweep, const Tuning& tuning);

  std::vector<Instruction> instructions;
  /// A panel's leaves and reductions take all strips at once, before and after those.
  std::vector<Instruction> panel_leaves, panel_reductions;
  std::vector<RunningReduction> reductions;
  std::vector<std::pair<const Node*, int>> kept;  ///< The tiles of uniform values, and of leaves used twice.
  int tiles = 0;
  offset_t work = 0;
  bool is_uneven = false, streams = false;
};

/// The loop for a node's own operation.
inline Loop loop_of(const Node& node) {
  return node.op == Op::convert ? convert_loop(node.operand_type(), node.type)
                                : operation_loop(node.op, node.operand_type());
}

}  // namespace spargo::detail
