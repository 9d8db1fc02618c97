// Runs a pass on the host. The vectors are cut into tiles that fit the first-level cache, and every
// statement finishes one tile before the next tile starts, so each vector crosses the memory bus once.

#include "core/threads.hpp"
#include "expression/loops.hpp"
#include "expression/pass.hpp"
#include "expression/reducers.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace spargo::detail {
namespace {

struct alignas(64) Tile {
  std::byte bytes[tile_size * sizeof(AnyValue)];
};

Loop loop_of(const Node& node) {
  return node.op == Op::convert ? convert_loop(node.operand_type(), node.type)
                                : operation_loop(node.op, node.operand_type());
}

AnyValue uniform_value(const Node& node) {
  if (node.op == Op::constant) return node.constant;
  AnyValue result;
  if (node.op == Op::array) {
    std::memcpy(result.bytes, host_address(node.array), size_of(node.type));
  } else {
    AnyValue operands[3];
    for (std::size_t i = 0; i < 3 && node.operands[i]; ++i) operands[i] = uniform_value(*node.operands[i]);
    loop_of(node)(1, &result, &operands[0], &operands[1], &operands[2]);
  }
  return result;
}

/// For float and double.
double number_of(const Node& node) {
  const AnyValue value = uniform_value(node);
  return node.type == Type::f64 ? std::bit_cast<std::array<double, 2>>(value)[0]
                                : std::bit_cast<std::array<float, 4>>(value)[0];
}

/// Where a tile's values are: in a contiguous array, or in one of the thread's own tiles.
struct Place {
  std::byte* array = nullptr;
  int item_size = 0;
  int tile = 0;

  void* at(offset_t first, Tile* tiles) const {
    return array ? array + first * item_size : tiles[tile].bytes;
  }
};

Place place_of(const Array& array) { return {host_address(array), static_cast<int>(size_of(array.type))}; }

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

bool is_multiple(const Node& node) {
  return node.op == Op::mul &&
         (node.operands[0]->size == Node::uniform || node.operands[1]->size == Node::uniform);
}

bool is_sum(const Node& node) {
  return (node.op == Op::add || node.op == Op::sub) && node.size != Node::uniform;
}

/// Which operand of a sum holds its earlier terms. The second may, as in x += a + b, since addition commutes.
int earlier_side(const Node& sum) {
  return sum.op == Op::add && is_sum(*sum.operands[1]) && !is_sum(*sum.operands[0]) ? 1 : 0;
}

/// Whether it is a real sum or multiple, and no sum with a product of vectors, which has its own loop.
bool is_combination(const Node& node) {
  if (is_complex(node.type) || is_integer(node.type) || node.size == Node::uniform) return false;
  return is_multiple(node) ||
         (is_sum(node) && (node.operands[1]->op != Op::mul || is_multiple(*node.operands[1])));
}

struct RunningReduction {
  Reducer reducer;
  std::vector<std::byte> states;
  void* result;
};

class Walker {
 public:
  Walker(const Pass& pass, std::span<const Statement> sweep, const Tuning& tuning)
      : pass_(pass), sweep_(sweep), tuning_(tuning) {
    instructions_.reserve(4);
    for (auto statement = sweep.begin(); statement != sweep.end(); ++statement) {
      if (statement->reduction != Reduction::none) {
        reduce(*statement);
      } else if (statement->with_next) {
        assign_pair(statement[0], statement[1]);
        ++statement;
      } else {
        assign(*statement);
      }
    }
    work_ += pass.size * std::ssize(instructions_) / 2;
  }

  void run() {
    if (pass_.stop.memory && is_stopped()) return;
    for (Instruction& step : instructions_) {
      for (int k = 0; step.combination && k < most_terms; ++k) {
        const Node* factor = step.factors[k];
        step.scales[k] = step.signs[k] * (factor ? number_of(*factor) : 1);
      }
    }
    if (const int threads = pass_.size > tile_size && work_ >= tuning_.parallel_work ? threads_for(work_) : 1;
        threads == 1) {
      Tile* tiles = own_tiles(1);
      for (offset_t first = 0; first < pass_.size; first += tile_size) run_tile(first, tiles);
      drain_stores();
    } else {
      run_in_parallel(threads);
    }
    for (const RunningReduction& running : reductions_)
      running.reducer.finish(running.states.data(), divide_up(pass_.size, tile_size), pass_.size,
                             running.result);
    for (const Statement& statement : pass_.scalars)
      std::memcpy(host_address(statement.target), uniform_value(*statement.value).bytes,
                  size_of(statement.target.type));
  }

 private:
  /// A tile for a value that is needed until the instruction that is being put together has run.
  Place temporary() {
    if (in_use_ == std::ssize(temporaries_)) temporaries_.push_back(tiles_++);
    return {.tile = temporaries_[in_use_++]};
  }

  template <class Test>
  int count_nodes(const Test& test) const {
    int count = 0;
    for (const Statement& statement : sweep_)
      for_each_node(statement.value, [&](const Node& node) { count += test(node) ? 1 : 0; });
    return count;
  }

  bool is_shared_leaf(const Node& node) const {
    return node.op == Op::leaf && count_nodes([&](const Node& other) { return &other == &node; }) > 1;
  }

  /// Whether the node's values need no instruction where they are used.
  bool is_ready(const Node& node) const {
    return node.size == Node::uniform || (node.op == Op::array && is_contiguous(node.array)) ||
           is_shared_leaf(node);
  }

  Place load(const Node& node) {
    if (!is_ready(node)) {
      const Place place = temporary();
      compute(node, place);
      return place;
    }
    if (node.op == Op::array && node.size != Node::uniform) return place_of(node.array);
    const auto known =
        std::find_if(kept_.begin(), kept_.end(), [&](const auto& kept) { return kept.first == &node; });
    if (known != kept_.end()) return {.tile = known->second};
    const Place place{.tile = kept_.emplace_back(&node, tiles_++).second};
    if (node.op == Op::leaf) compute(node, place);
    return place;
  }

  void emit(Instruction instruction, std::initializer_list<const Term*> operands) {
    const int before = in_use_;
    Place* place = instruction.operands;
    const Node* previous = nullptr;
    for (const Term* operand : operands) {
      if (!operand || !*operand) break;
      *place = &**operand == previous ? place[-1] : load(**operand);
      previous = &**operand;
      ++place;
    }
    in_use_ = before;
    instructions_.push_back(instruction);
  }

  void store(const Node& node, const Place& result) {
    if (!is_ready(node)) return compute(node, result);
    const Place from = load(node);
    instructions_.push_back(
        {.loop = convert_loop(node.type, node.type), .result = result, .operands = {from}});
  }

  void combine_terms(const Node& node, const Place& result, bool past_caches) {
    int count = 1;
    for (const Node* sum = &node; is_sum(*sum) && count < most_terms;
         sum = &*sum->operands[earlier_side(*sum)])
      ++count;
    Instruction instruction{.combination = combination_loop(node.type, count, past_caches), .result = result};
    const int before = in_use_;
    const Node* rest = &node;
    for (int k = count - 1; k >= 0; --k) {
      const Node* term = k > 0 ? &*rest->operands[1 - earlier_side(*rest)] : rest;
      instruction.signs[k] = k > 0 && rest->op == Op::sub ? -1 : 1;
      if (k > 0) rest = &*rest->operands[earlier_side(*rest)];
      if (is_multiple(*term)) {
        const int side = term->operands[0]->size == Node::uniform ? 0 : 1;
        instruction.factors[k] = &*term->operands[side];
        term = &*term->operands[1 - side];
      }
      instruction.operands[k] = load(*term);
    }
    in_use_ = before;
    instructions_.push_back(instruction);
    work_ += pass_.size * (count - 1) / 2;
  }

  void compute(const Node& node, const Place& result) {
    const auto& [a, b, c] = node.operands;
    if (node.op == Op::array) {
      emit({.move = fetch_loop(node.array), .moved = &node.array, .result = result}, {});
    } else if (node.op == Op::leaf) {
      const BoundLeaf& leaf = pass_.leaves.at(&node);
      work_ += leaf.work;
      uneven_ |= leaf.uneven;
      emit({.leaf = &leaf, .result = result}, {});
    } else if (node.op == Op::position) {
      emit({.result = result}, {});
    } else if (is_combination(node)) {
      combine_terms(node, result, false);
    } else if (is_sum(node) && b->op == Op::mul && b->size != Node::uniform) {
      emit({.loop = product_loop(node.op, node.type), .result = result},
           {&a, &b->operands[0], &b->operands[1]});
    } else {
      emit({.loop = loop_of(node), .result = result}, {&a, &b, &c});
    }
  }

  /// A large result that the pass never reads need not be fetched before it is overwritten.
  bool streams(const Array& target) const {
    const auto reads = [&](const Node& node) { return node.op == Op::array && overlap(node.array, target); };
    const auto writes = [&](const Statement& statement) { return overlap(statement.target, target); };
    return target.size * static_cast<offset_t>(size_of(target.type)) >= offset_t{tuning_.streaming_megabytes}
                                                                            << 20 &&
           count_nodes(reads) == 0 && std::count_if(sweep_.begin(), sweep_.end(), writes) == 1;
  }

  void assign(const Statement& statement) {
    const Array& target = statement.target;
    const bool past_caches = is_contiguous(target) && streams(target);
    streaming_ |= past_caches;
    if (past_caches && is_combination(*statement.value))
      return combine_terms(*statement.value, place_of(target), true);
    if (is_contiguous(target) && !past_caches) return store(*statement.value, place_of(target));
    copy(load(*statement.value), target, past_caches);
    in_use_ = 0;
  }

  void assign_pair(const Statement& first, const Statement& second) {
    const auto copies = [](const Statement& statement, const Array& source) {
      return statement.value->op == Op::array && same(statement.value->array, source) &&
             is_contiguous(source);
    };
    if (copies(first, second.target) && copies(second, first.target))
      return emit({.loop = swap_loop(first.target.type), .result = place_of(first.target)}, {&first.value});
    const Place held{.tile = tiles_++};
    store(*first.value, held);
    assign(second);
    copy(held, first.target, false);
  }

  void copy(const Place& from, const Array& target, bool past_caches) {
    if (!is_contiguous(target))
      return emit({.move = place_loop(target), .moved = &target, .result = from}, {});
    emit({.loop = past_caches ? streaming_loop(target.type) : convert_loop(target.type, target.type),
          .result = place_of(target),
          .operands = {from}},
         {});
  }

  void reduce(const Statement& statement) {
    const Reducer reducer = reducer_for(statement.reduction, statement.value);
    emit({.reduction = static_cast<int>(reductions_.size())}, {reducer.inputs[0], reducer.inputs[1]});
    reductions_.push_back({reducer,
                           std::vector<std::byte>(divide_up(pass_.size, tile_size) * reducer.state_size),
                           host_address(statement.target)});
  }

  bool is_stopped() const {
    double stop = 0;
    convert_loop(pass_.stop.type, Type::f64)(1, &stop, host_address(pass_.stop), nullptr, nullptr);
    return stop != 0;
  }

  /// Stores past the caches are not ordered with later ones until a fence.
  void drain_stores() const {
    if (streaming_) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  /// Tiles for that many threads, with the uniform values in the first thread's.
  Tile* own_tiles(int threads) const {
    thread_local std::vector<Tile> tiles;
    if (const auto needed = static_cast<std::size_t>(std::max(tiles_, 1)) * threads; tiles.size() < needed)
      tiles.resize(needed);
    fill_uniforms(tiles.data());
    return tiles.data();
  }

  void fill_uniforms(Tile* tiles) const {
    const int count = static_cast<int>(std::min<offset_t>(pass_.size, tile_size));
    for (const auto& [node, tile] : kept_) {
      if (node->size != Node::uniform) continue;
      const AnyValue value = uniform_value(*node);
      fill_loop(node->type)(count, &tiles[tile], &value, nullptr, nullptr);
    }
  }

  void run_in_parallel(int threads) {
    Tile* all_tiles = own_tiles(threads);
    const offset_t count = divide_up(pass_.size, tile_size);
    TurnCounter turns(count, 4);
    parallel_parts(threads, [&](int part) {
      Tile* tiles = all_tiles + offset_t{part} * tiles_;
      if (tiles != all_tiles) fill_uniforms(tiles);
      if (uneven_) {
        turns.take_turns([&](offset_t tile) { run_tile(tile * tile_size, tiles); });
      } else {
        const Share share{part, threads};
        for (offset_t tile = share.begin(count), end = share.end(count); tile < end; ++tile)
          run_tile(tile * tile_size, tiles);
      }
      drain_stores();
    });
  }

  void run_tile(offset_t first, Tile* tiles) {
    const int count = static_cast<int>(std::min<offset_t>(tile_size, pass_.size - first));
    for (const Instruction& step : instructions_) {
      void* result = step.result.at(first, tiles);
      const void *a = step.operands[0].at(first, tiles), *b = step.operands[1].at(first, tiles);
      if (step.loop) {
        step.loop(count, result, a, b, step.operands[2].at(first, tiles));
      } else if (step.combination) {
        const void* terms[] = {a, b, step.operands[2].at(first, tiles)};
        step.combination(count, result, terms, step.scales);
      } else if (step.reduction >= 0) {
        auto& [reducer, states, target] = reductions_[step.reduction];
        reducer.tile(count, first, &states[first / tile_size * reducer.state_size], a, b);
      } else if (step.leaf) {
        step.leaf->tile(first, count, result);
      } else if (step.move) {
        step.move(*step.moved, first, count, result);
      } else {
        std::iota(static_cast<offset_t*>(result), static_cast<offset_t*>(result) + count, first);
      }
    }
  }

  const Pass& pass_;
  std::span<const Statement> sweep_;
  const Tuning& tuning_;
  std::vector<Instruction> instructions_;
  std::vector<RunningReduction> reductions_;
  std::vector<std::pair<const Node*, int>> kept_;  // The tiles of uniform values, and of leaves used twice.
  std::vector<int> temporaries_;
  int tiles_ = 0, in_use_ = 0;
  offset_t work_ = 0;
  bool uneven_ = false, streaming_ = false;
};

}  // namespace

Step host_step(const Pass& pass, const Tuning& tuning) {
  return [walker = Walker(pass, pass.sweep, tuning)](Queue&) mutable { walker.run(); };
}

void assign_on_host(const Statement& statement, const Tuning& tuning) {
  Walker({.size = statement.target.size}, {&statement, 1}, tuning).run();
}

}  // namespace spargo::detail
