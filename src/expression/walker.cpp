// Runs a pass on the host. The vectors are cut into tiles that fit the first-level cache, and every
// statement finishes one tile before the next tile starts, so each vector crosses the memory bus once.

#include "core/threads.hpp"
#include "expression/loops.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>

namespace spargo::detail {
namespace {

struct alignas(64) Tile {
  std::byte bytes[tile_size * sizeof(std::complex<double>)];
};

/// One value of any type.
struct alignas(16) Number {
  std::byte bytes[sizeof(std::complex<double>)] = {};
};

Number uniform_value(const Node& node) {
  Number result;
  if (node.op == Op::array) {
    std::memcpy(&result, host_address(node.array), size_of(node.type));
  } else if (node.op == Op::constant) {
    convert_loop(Type::c64, node.type)(1, &result, &node.constant, nullptr, nullptr);
  } else {
    Number operands[3];
    for (std::size_t i = 0; i < 3 && node.operands[i]; ++i) operands[i] = uniform_value(*node.operands[i]);
    const Type from = node.operands[0]->type;
    const Loop loop = node.op == Op::convert ? convert_loop(from, node.type) : operation_loop(node.op, from);
    loop(1, &result, &operands[0], &operands[1], &operands[2]);
  }
  return result;
}

/// Where a tile's values are: in an array, or in one of the thread's own tiles.
struct Place {
  std::byte* array = nullptr;
  std::size_t item_size = 0;
  int tile = 0;

  void* at(offset_t first, Tile* tiles) const {
    return array ? array + first * item_size : tiles[tile].bytes;
  }
};

Place place_of(const Array& array) { return {host_address(array), size_of(array.type)}; }

/// One loop over a tile.
struct Instruction {
  Loop loop = nullptr;
  SumLoop sum_loop = nullptr;
  const BoundLeaf* leaf = nullptr;
  bool takes_position = false;
  int first_sum = 0;
  Place result = {};
  Place operands[3] = {};
};

class Walker {
 public:
  explicit Walker(const Pass& pass) : pass_(pass) {
    instructions_.reserve(8);
    for (const Statement& statement : pass.sweep) {
      if (statement.reduction == Reduction::none) {
        store(*statement.value, place_of(statement.target));
      } else {
        reduce(statement);
      }
    }
    work_ += pass.size * std::ssize(instructions_) / 2;
    partial_.resize(divide_up(pass.size, tile_size) * sums_);
  }

  void operator()(Queue&) {
    if (pass_.stop.memory && is_stopped()) return;
    if (const int threads = pass_.size > tile_size ? threads_for(work_) : 1; threads == 1) {
      Tile* tiles = own_tiles(1);
      for (offset_t first = 0; first < pass_.size; first += tile_size) run_tile(first, tiles);
    } else {
      run_in_parallel(threads);
    }
    finish();
  }

 private:
  int new_tile() {
    if (free_tiles_.empty()) return tiles_++;
    const int tile = free_tiles_.back();
    free_tiles_.pop_back();
    return tile;
  }

  /// The place of the node's values. A temporary tile is added to `used`.
  Place load(const Node& node, std::vector<int>& used) {
    if (node.size == Node::uniform) {
      uniforms_.emplace_back(&node, tiles_);
      return {.tile = tiles_++};
    }
    if (node.op == Op::array) return place_of(node.array);
    const Place place{.tile = used.emplace_back(new_tile())};
    store(node, place);
    return place;
  }

  void emit(Instruction instruction, std::initializer_list<const Term*> operands) {
    std::vector<int> used;
    Place* place = instruction.operands;
    for (const Term* operand : operands)
      if (*operand) *place++ = load(**operand, used);
    free_tiles_.insert(free_tiles_.end(), used.begin(), used.end());
    instructions_.push_back(instruction);
  }

  void store(const Node& node, const Place& result) {
    const auto is_product = [](const Term& term) {
      return term->op == Op::mul && term->size != Node::uniform;
    };
    const auto& [a, b, c] = node.operands;
    if (node.size == Node::uniform || node.op == Op::array) {
      std::vector<int> none;
      instructions_.push_back(
          {.loop = convert_loop(node.type, node.type), .result = result, .operands = {load(node, none)}});
    } else if (node.op == Op::leaf) {
      const BoundLeaf& leaf = pass_.leaves.at(&node);
      work_ += leaf.work;
      uneven_ |= leaf.uneven;
      emit({.leaf = &leaf, .result = result}, {});
    } else if (node.op == Op::position) {
      emit({.loop = position_loop(node.type), .takes_position = true, .result = result}, {});
    } else if (node.op == Op::convert) {
      emit({.loop = convert_loop(a->type, node.type), .result = result}, {&a});
    } else if ((node.op == Op::add || node.op == Op::sub) && is_product(b)) {
      emit({.loop = product_loop(node.op, node.type), .result = result},
           {&a, &b->operands[0], &b->operands[1]});
    } else {
      emit({.loop = operation_loop(node.op, a->type), .result = result}, {&a, &b, &c});
    }
  }

  void reduce(const Statement& statement) {
    const Node& node = *statement.value;
    const bool is_product = node.op == Op::mul || node.op == Op::squared_magnitude;
    if (statement.reduction == Reduction::sum && is_product && !is_complex(node.operands[0]->type)) {
      const Term& second = node.operands[node.op == Op::mul ? 1 : 0];
      emit({.sum_loop = dot_loop(node.type), .first_sum = sums_}, {&node.operands[0], &second});
    } else {
      emit({.sum_loop = sum_loop(statement.reduction, node.type), .first_sum = sums_}, {&statement.value});
    }
    sums_ += sum_count(statement);
  }

  bool is_stopped() const {
    double stop = 0;
    convert_loop(pass_.stop.type, Type::f64)(1, &stop, host_address(pass_.stop), nullptr, nullptr);
    return stop != 0;
  }

  /// Tiles for that many threads, with the uniform values in the first thread's.
  Tile* own_tiles(int threads) const {
    thread_local std::vector<Tile> tiles;
    tiles.resize(std::max(tiles.size(), static_cast<std::size_t>(std::max(tiles_, 1)) * threads));
    fill_uniforms(tiles.data());
    return tiles.data();
  }

  void fill_uniforms(Tile* tiles) const {
    const int count = static_cast<int>(std::min<offset_t>(pass_.size, tile_size));
    for (const auto& [node, tile] : uniforms_) {
      const Number value = uniform_value(*node);
      fill_loop(node->type)(count, &tiles[tile], &value, nullptr, nullptr);
    }
  }

  void run_in_parallel(int threads) {
    Tile* all_tiles = own_tiles(threads);
#pragma omp parallel num_threads(threads)
    {
      Tile* tiles = all_tiles + offset_t{omp_get_thread_num()} * tiles_;
      if (tiles != all_tiles) fill_uniforms(tiles);
      if (uneven_) {  // NOLINT(bugprone-branch-clone): the schedules differ.
#pragma omp for schedule(dynamic, 4) nowait
        for (offset_t first = 0; first < pass_.size; first += tile_size) run_tile(first, tiles);
      } else {
#pragma omp for schedule(static) nowait
        for (offset_t first = 0; first < pass_.size; first += tile_size) run_tile(first, tiles);
      }
    }
  }

  void run_tile(offset_t first, Tile* tiles) {
    const int count = static_cast<int>(std::min<offset_t>(tile_size, pass_.size - first));
    for (const Instruction& step : instructions_) {
      const void* a = step.takes_position ? &first : step.operands[0].at(first, tiles);
      const void* b = step.operands[1].at(first, tiles);
      if (step.loop) {
        step.loop(count, step.result.at(first, tiles), a, b, step.operands[2].at(first, tiles));
      } else if (step.sum_loop) {
        step.sum_loop(count, &partial_[first / tile_size * sums_ + step.first_sum], a, b);
      } else {
        step.leaf->tile(first, count, step.result.at(first, tiles));
      }
    }
  }

  // The tiles' sums are added in order, so the bits do not depend on the number of threads.
  void finish() const {
    double totals[Pass::most_sums] = {};
    for (std::size_t tile = 0; tile < partial_.size(); tile += sums_)
      for (int s = 0; s < sums_; ++s) totals[s] += partial_[tile + s];
    const double* next = totals;
    for (const Statement& statement : pass_.sweep) {
      if (statement.reduction == Reduction::none) continue;
      finish_reduction(statement.reduction, statement.value->type, next, host_address(statement.target));
      next += sum_count(statement);
    }
    for (const Statement& statement : pass_.scalars) {
      const Number value = uniform_value(*statement.value);
      std::memcpy(host_address(statement.target), &value, size_of(statement.target.type));
    }
  }

  const Pass& pass_;
  std::vector<Instruction> instructions_;
  std::vector<std::pair<const Node*, int>> uniforms_;
  std::vector<int> free_tiles_;
  std::vector<double> partial_;
  int tiles_ = 0, sums_ = 0;
  offset_t work_ = 0;
  bool uneven_ = false;
};

}  // namespace

Step host_step(const Pass& pass) { return Walker(pass); }

}  // namespace spargo::detail
