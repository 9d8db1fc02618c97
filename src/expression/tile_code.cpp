#include "expression/tile_code.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

Place place_of(const Array& array) { return {host_address(array), static_cast<int>(size_of(array.type))}; }

/// Whether one number stands for all its entries, in all columns.
bool is_number(const Node& node) { return node.size == Node::uniform && node.columns == 1; }

bool is_multiple(const Node& node) {
  return node.op == Op::mul && (is_number(*node.operands[0]) || is_number(*node.operands[1]));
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

class TileCodeWriter {
 public:
  TileCodeWriter(TileCode& code, const Pass& pass, std::span<const Statement> sweep, const Tuning& tuning)
      : code_(code), pass_(pass), sweep_(sweep), tuning_(tuning) {}

  void write() {
    code_.instructions.reserve(4);
    for (auto statement = sweep_.begin(); statement != sweep_.end(); ++statement) {
      if (statement->reduction != Reduction::none) {
        reduce(*statement);
      } else if (statement->with_next) {
        assign_pair(statement[0], statement[1]);
        ++statement;
      } else {
        assign(*statement);
      }
    }
    code_.work = (code_.work + pass_.size * std::ssize(code_.instructions) / 2) * pass_.columns;
  }

 private:
  bool is_panel() const { return pass_.columns > 1; }

  /// Whether its entries lie in memory just as the pass goes through them.
  bool is_in_order(const Array& array) const {
    return is_contiguous(array) && array.columns == pass_.columns;
  }

  Place for_all_strips(int first_tile, Type type) const {
    return {.item_size = static_cast<int>(size_of(type)),
            .tile = first_tile,
            .wrap = pass_.columns * tile_size - 1};
  }

  int take_tiles(int count) { return std::exchange(code_.tiles, code_.tiles + count); }

  /// A tile for a value that is needed until the instruction that is being put together has run.
  Place temporary() {
    if (in_use_ == std::ssize(temporaries_)) temporaries_.push_back(take_tiles(1));
    return {.tile = temporaries_[in_use_++]};
  }

  template <class Test>
  int count_nodes(const Test& test) const {
    int count = 0;
    for (const Statement& statement : sweep_)
      for_each_node(statement.value, [&](const Node& node) { count += test(node) ? 1 : 0; });
    return count;
  }

  /// Such a leaf is worked out once for the tile, at its first use or before all strips.
  bool is_kept_leaf(const Node& node) const {
    return node.op == Op::leaf &&
           (is_panel() || count_nodes([&](const Node& other) { return &other == &node; }) > 1);
  }

  /// Whether the node's values need no instruction where they are used.
  bool is_ready(const Node& node) const {
    return node.size == Node::uniform || (node.op == Op::array && is_in_order(node.array)) ||
           is_kept_leaf(node);
  }

  Place load(const Node& node) {
    if (!is_ready(node)) {
      const Place place = temporary();
      compute(node, place);
      return place;
    }
    if (node.op == Op::array && node.size != Node::uniform) return place_of(node.array);
    const bool is_leaf = node.op == Op::leaf;
    const auto known = std::ranges::find(code_.kept, &node, &std::pair<const Node*, int>::first);
    const bool is_new = known == code_.kept.end();
    const int tile = is_new ? code_.kept.emplace_back(&node, take_tiles(is_leaf ? pass_.columns : 1)).second
                            : known->second;
    if (!is_leaf) return {.tile = tile};
    const Place place = for_all_strips(tile, node.type);
    if (is_new) compute(node, place);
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
    code_.instructions.push_back(instruction);
  }

  void store(const Node& node, const Place& result) {
    if (!is_ready(node)) return compute(node, result);
    const Place from = load(node);
    code_.instructions.push_back(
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
        const int side = is_number(*term->operands[0]) ? 0 : 1;
        instruction.factors[k] = &*term->operands[side];
        term = &*term->operands[1 - side];
      }
      instruction.operands[k] = load(*term);
    }
    in_use_ = before;
    code_.instructions.push_back(instruction);
    code_.work += pass_.size * (count - 1) / 2;
  }

  void compute(const Node& node, const Place& result) {
    const auto& [a, b, c] = node.operands;
    if (node.op == Op::array) {
      emit({.move = fetch_loop(node.array, pass_.columns), .moved = &node.array, .result = result}, {});
    } else if (node.op == Op::leaf) {
      const BoundLeaf& leaf = pass_.leaves.at(&node);
      code_.work += leaf.work;
      code_.is_uneven |= leaf.uneven;
      (is_panel() ? code_.panel_leaves : code_.instructions).push_back({.leaf = &leaf, .result = result});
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
    return target.size * target.columns * static_cast<offset_t>(size_of(target.type)) >=
               offset_t{tuning_.streaming_megabytes} << 20 &&
           count_nodes(reads) == 0 && std::count_if(sweep_.begin(), sweep_.end(), writes) == 1;
  }

  void assign(const Statement& statement) {
    const Array& target = statement.target;
    const bool past_caches = is_contiguous(target) && streams(target);
    code_.streams |= past_caches;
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
    const Place held{.tile = take_tiles(1)};
    store(*first.value, held);
    assign(second);
    copy(held, first.target, false);
  }

  void copy(const Place& from, const Array& target, bool past_caches) {
    if (!is_contiguous(target))
      return emit({.move = place_loop(target, pass_.columns), .moved = &target, .result = from}, {});
    emit({.loop = past_caches ? streaming_loop(target.type) : convert_loop(target.type, target.type),
          .result = place_of(target),
          .operands = {from}},
         {});
  }

  void reduce(const Statement& statement) {
    const Reducer reducer = reducer_for(statement.reduction, statement.value);
    const int number = static_cast<int>(code_.reductions.size());
    if (is_panel()) {
      const Place terms = for_all_strips(take_tiles(pass_.columns), statement.value->type);
      store(*statement.value, terms);
      code_.panel_reductions.push_back({.reduction = number, .operands = {terms}});
    } else {
      emit({.reduction = number}, {reducer.inputs[0], reducer.inputs[1]});
    }
    const offset_t states = divide_up(pass_.size, tile_size) * pass_.columns;
    code_.reductions.push_back(
        {reducer, std::vector<std::byte>(states * reducer.state_size), &statement.target});
  }

  TileCode& code_;
  const Pass& pass_;
  std::span<const Statement> sweep_;
  const Tuning& tuning_;
  std::vector<int> temporaries_;
  int in_use_ = 0;
};

}  // namespace

TileCode::TileCode(const Pass& pass, std::span<const Statement> sweep, const Tuning& tuning) {
  TileCodeWriter(*this, pass, sweep, tuning).write();
}

}  // namespace spargo::detail
