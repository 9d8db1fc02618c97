// Runs a pass on the host. The vectors are cut into tiles that fit the first-level cache, and every
// statement finishes one tile before the next tile starts, so each vector crosses the memory bus once.

#include "core/threads.hpp"
#include "expression/tile_code.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

namespace spargo::detail {
namespace {

std::byte* address_of(const Array& scalar, int column) {
  return host_address(scalar) + column * scalar.pitch * size_of(scalar.type);
}

AnyValue uniform_value(const Node& node, int column) {
  if (node.op == Op::constant) return node.constant;
  AnyValue result;
  if (node.op == Op::array) {
    std::memcpy(result.bytes, address_of(node.array, column), size_of(node.type));
  } else {
    AnyValue operands[3];
    for (std::size_t i = 0; i < 3 && node.operands[i]; ++i)
      operands[i] = uniform_value(*node.operands[i], column);
    loop_of(node)(1, &result, &operands[0], &operands[1], &operands[2]);
  }
  return result;
}

/// For float and double.
double number_of(const Node& node) {
  const AnyValue value = uniform_value(node, 0);
  return node.type == Type::f64 ? std::bit_cast<std::array<double, 2>>(value)[0]
                                : std::bit_cast<std::array<float, 4>>(value)[0];
}

bool is_stopped(const Pass& pass, int column) {
  if (!pass.stop.memory) return false;
  double stop = 0;
  convert_loop(pass.stop.type, Type::f64)(1, &stop, address_of(pass.stop, column), nullptr, nullptr);
  return stop != 0;
}

class Walker {
 public:
  Walker(const Pass& pass, std::span<const Statement> sweep, const Tuning& tuning)
      : pass_(pass),
        tuning_(tuning),
        code_(pass, sweep, tuning),
        tile_count_(divide_up(pass.size, tile_size)) {}

  void run() {
    for (Instruction& step : code_.instructions) {
      for (int k = 0; step.combination && k < most_terms; ++k) {
        const Node* factor = step.factors[k];
        step.scales[k] = step.signs[k] * (factor ? number_of(*factor) : 1);
      }
    }
    const bool has_much_work = tile_count_ > 1 && code_.work >= tuning_.parallel_work;
    if (const int threads = has_much_work ? threads_for(code_.work) : 1; threads == 1) {
      Tile* tiles = own_tiles(1);
      for (offset_t tile = 0; tile < tile_count_; ++tile) run_tile(tile, tiles);
      drain_stores();
    } else {
      run_in_parallel(threads);
    }
    for (int column = 0; column < pass_.columns; ++column)
      if (!is_stopped(pass_, column)) finish(column);
  }

 private:
  void finish(int column) {
    for (const auto& [reducer, states, result] : code_.reductions)
      reducer.finish(&states[column * tile_count_ * reducer.state_size], tile_count_, pass_.size,
                     address_of(*result, column));
    for (const Statement& statement : pass_.scalars)
      std::memcpy(address_of(statement.target, column), uniform_value(*statement.value, column).bytes,
                  size_of(statement.target.type));
  }

  /// Stores past the caches are not ordered with later ones until a fence.
  void drain_stores() const {
    if (code_.streams) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  /// Tiles for that many threads, with the uniform values in the first thread's.
  Tile* own_tiles(int threads) const {
    thread_local std::vector<Tile> tiles;
    if (const auto needed = static_cast<std::size_t>(std::max(code_.tiles, 1)) * threads;
        tiles.size() < needed)
      tiles.resize(needed);
    fill_uniforms(tiles.data());
    return tiles.data();
  }

  void fill_uniforms(Tile* tiles) const {
    const int count = static_cast<int>(std::min<offset_t>(pass_.size * pass_.columns, tile_size));
    for (const auto& [node, tile] : code_.kept) {
      if (node->size != Node::uniform) continue;
      if (node->columns > 1) {
        fill_with_columns(*node, count, tiles[tile]);
      } else {
        const AnyValue value = uniform_value(*node, 0);
        fill_loop(node->type)(count, &tiles[tile], &value, nullptr, nullptr);
      }
    }
  }

  static void fill_with_columns(const Node& node, int count, Tile& tile) {
    const std::size_t item = size_of(node.type);
    for (int column = 0; column < node.columns; ++column)
      std::memcpy(tile.bytes + column * item, uniform_value(node, column).bytes, item);
    for (int filled = node.columns; filled < count; filled *= 2)
      std::memcpy(tile.bytes + filled * item, tile.bytes, filled * item);
  }

  void run_in_parallel(int threads) {
    Tile* all_tiles = own_tiles(threads);
    TurnCounter turns(tile_count_, 4);
    parallel_parts(threads, [&](int part) {
      Tile* tiles = all_tiles + offset_t{part} * code_.tiles;
      if (tiles != all_tiles) fill_uniforms(tiles);
      if (code_.is_uneven) {
        turns.take_turns([&](offset_t tile) { run_tile(tile, tiles); });
      } else {
        const Share share{part, threads};
        for (offset_t tile = share.begin(tile_count_), end = share.end(tile_count_); tile < end; ++tile)
          run_tile(tile, tiles);
      }
      drain_stores();
    });
  }

  void run_tile(offset_t tile, Tile* tiles) {
    const offset_t first_row = tile * tile_size;
    const int rows = static_cast<int>(std::min<offset_t>(tile_size, pass_.size - first_row));
    for (const Instruction& step : code_.panel_leaves)
      step.leaf->tile(first_row, rows, step.result.at(0, tiles));
    const int entries = rows * pass_.columns;
    for (int done = 0; done < entries; done += tile_size)
      run_strip(first_row * pass_.columns + done, std::min(tile_size, entries - done), tiles);
    for (const Instruction& step : code_.panel_reductions) {
      auto& [reducer, states, result] = code_.reductions[step.reduction];
      reducer.panel_tile(rows, pass_.columns, &states[tile * reducer.state_size], tile_count_,
                         step.operands[0].at(0, tiles));
    }
  }

  void run_strip(offset_t first, int count, Tile* tiles) {
    for (const Instruction& step : code_.instructions) {
      void* result = step.result.at(first, tiles);
      const void *a = step.operands[0].at(first, tiles), *b = step.operands[1].at(first, tiles);
      if (step.loop) {
        step.loop(count, result, a, b, step.operands[2].at(first, tiles));
      } else if (step.combination) {
        const void* terms[] = {a, b, step.operands[2].at(first, tiles)};
        step.combination(count, result, terms, step.scales);
      } else if (step.reduction >= 0) {
        auto& [reducer, states, target] = code_.reductions[step.reduction];
        reducer.tile(count, first, &states[first / tile_size * reducer.state_size], a, b);
      } else if (step.leaf) {
        step.leaf->tile(first, count, result);
      } else if (step.move) {
        step.move(*step.moved, first, count, result);
      } else {
        const int column_bits = std::countr_zero(static_cast<unsigned>(pass_.columns));
        for (int i = 0; i < count; ++i) static_cast<offset_t*>(result)[i] = (first + i) >> column_bits;
      }
    }
  }

  const Pass& pass_;
  const Tuning& tuning_;
  TileCode code_;
  offset_t tile_count_;
};

/// A pass that may have stopped, or have done so in some columns.
class StoppableWalker {
 public:
  StoppableWalker(const Pass& pass, const Tuning& tuning)
      : pass_(pass), tuning_(tuning), plain_(pass, pass.sweep, tuning) {}

  void run() {
    int stopped = 0;
    for (int column = 0; column < pass_.columns; ++column) stopped += is_stopped(pass_, column) ? 1 : 0;
    if (stopped < pass_.columns) (stopped == 0 ? plain_ : masked()).run();
  }

 private:
  /// It gives the stopped columns their old values again.
  Walker& masked() {
    if (masked_) return *masked_;
    masked_sweep_ = pass_.sweep;
    for (Statement& statement : masked_sweep_)
      if (!statement.target.scalar) statement.value = where(pass_.stop, statement.target, statement.value);
    return masked_.emplace(pass_, masked_sweep_, tuning_);
  }

  const Pass& pass_;
  const Tuning& tuning_;
  Walker plain_;
  std::vector<Statement> masked_sweep_;
  std::optional<Walker> masked_;
};

}  // namespace

Step host_step(const Pass& pass, const Tuning& tuning) {
  return [walker = std::make_shared<StoppableWalker>(pass, tuning)](Queue&) { walker->run(); };
}

void assign_on_host(const Statement& statement, const Tuning& tuning) {
  Walker({.size = statement.target.size}, {&statement, 1}, tuning).run();
}

}  // namespace spargo::detail
