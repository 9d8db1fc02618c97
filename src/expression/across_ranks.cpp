// Statements on distributed vectors become statements on this rank's parts, with messages between them. Where
// the messages stand depends on nothing that differs between ranks; how the passes fall may.

#include "expression/program.hpp"

namespace spargo::detail {
namespace {

bool has_company(const SplitPtr& split) { return split && split->ranks()->count() > 1; }

bool sums_over_ranks(const Node& node) {
  return node.op == Op::leaf && !node.split && has_company(node.operands[0]->split);
}

bool crosses(const Node& node) {
  return sums_over_ranks(node) || (node.op == Op::leaf && node.leaf->halo(node.columns));
}

bool reads(const Term& term, const Array& array) {
  if (term->op == Op::array) return overlap(term->array, array);
  return std::ranges::any_of(term->operands, [&](const Term& part) { return part && reads(part, array); });
}

bool holds(const Term& term, const Node& wanted) {
  bool found = false;
  for_each_node(term, [&](const Node& node) { found |= &node == &wanted; });
  return found;
}

/// Those entries of the formula. Empty where it cannot give them alone.
Term at_rows(const Term& term, const Array& rows) {
  if (term->size == Node::uniform) return term;
  if (term->op == Op::array) return term->array.places ? Term() : at_positions(term->array, rows);
  if (term->op == Op::leaf || term->op == Op::position) return {};
  auto node = std::make_shared<Node>(*term);
  node->size = rows.size;
  node->split = nullptr;
  for (Term& operand : node->operands)
    if (operand && !(operand = at_rows(operand, rows))) return {};
  return Term(std::move(node));
}

/// What the halo adds to the formula's value on its rows, found after the target has been written. Empty
/// unless the formula is affine in the leaf.
Term change_in(const Term& term, const Node& leaf, const Array& target) {
  const Halo& halo = *leaf.leaf->halo(leaf.columns);
  if (&*term == &leaf) return halo.sums;
  const auto& [a, b, c] = term->operands;
  if (c) return {};
  const bool in_a = holds(a, leaf);
  Term change = change_in(in_a ? a : b, leaf, target);
  if (!change) return {};
  switch (term->op) {
    case Op::add: return change;
    case Op::sub: return in_a ? change : -change;
    case Op::negate:
    case Op::conjugate: return combine(term->op, change);
    case Op::convert:
      return promoted({a->type}, {term->type}) == term->type ? convert(change, term->type) : Term();
    case Op::mul:
    case Op::divide: {
      const Term& other = in_a ? b : a;
      const Term factor = reads(other, target) ? Term() : at_rows(other, halo.rows);
      return factor && (in_a || term->op == Op::mul) ? combine(term->op, change, factor) : Term();
    }
    default: return {};
  }
}

}  // namespace

SplitPtr split_in(const Term& value) {
  if (value->split || !value->has_leaf) return value->split;
  for (const Term& operand : value->operands)
    if (SplitPtr found = operand ? split_in(operand) : nullptr) return found;
  return nullptr;
}

bool Program::add_across_ranks(Statement& statement) {
  const bool reduces = statement.reduction != Reduction::none;
  if (!reduces && !statement.value->has_leaf) return false;
  const SplitPtr split = split_in(statement.value);
  if (!has_company(split)) return false;
  talks_ = split;
  calls_host_ = true;

  std::vector<const Node*> leaves;
  for_each_node(statement.value, [&](const Node& node) {
    if (crosses(node)) leaves.push_back(&node);
  });
  if (!reduces && leaves.size() == 1 && !sums_over_ranks(*leaves[0]) && add_with_halo(statement, *leaves[0]))
    return true;
  if (!leaves.empty()) statement.value = with_stored_leaves(statement.value);
  if (!reduces || !statement.value->split) return false;
  for (Statement& part :
       totals_for(statement.value->split, offset_t{16} * statement.target.columns).defer(statement))
    append(std::move(part));
  return true;
}

// The pass over all rows runs while the messages travel.
bool Program::add_with_halo(const Statement& statement, const Node& leaf) {
  const Term change = change_in(statement.value, leaf, statement.target);
  if (!change) return false;
  const Halo& halo = *leaf.leaf->halo(leaf.columns);
  Step receive = halo.send(*this, leaf.operands[0]->array);
  if (statement.target.size > 0) append(statement);
  launch(std::move(receive));
  const Array corrected = at_positions(statement.target, halo.rows);
  assign(corrected, corrected + change);
  return true;
}

Term Program::with_stored_leaves(const Term& value) {
  if (sums_over_ranks(*value)) {
    const SplitPtr& split = value->operands[0]->split;
    const auto bytes = static_cast<offset_t>(value->size * value->columns * size_of(value->type));
    const Array sums = totals_for(split, bytes).defer_sums(split, value->type, value->size, value->columns);
    if (sums.size > 0) append({sums, value});
    settle();
    return sums;
  }
  if (crosses(*value)) return stored(value);
  if (!value->has_leaf || value->op == Op::leaf) return value;
  auto node = std::make_shared<Node>(*value);
  node->queue = &queue_;
  for (Term& operand : node->operands)
    if (operand) operand = with_stored_leaves(operand);
  return Term(std::move(node));
}

Totals& Program::totals_for(const SplitPtr& split, offset_t bytes) {
  if (totals_ && !totals_->has_room(split, bytes)) settle();
  if (!totals_) totals_ = std::make_shared<Totals>(queue_, split->ranks(), bytes);
  gathers_ = true;
  return *totals_;
}

void Program::settle() {
  const std::shared_ptr<const Totals> totals = std::exchange(totals_, nullptr);
  if (!totals) return;
  call([totals] { totals->exchange(); });
  for (const Statement& result : totals->results()) add(result);
}

void Program::settle_for(const Statement& statement) {
  const auto depends = [&](const Statement& result) {
    return overlap(result.target, statement.target) || reads(statement.value, result.target);
  };
  if (overlap(statement.target, stop_) || std::ranges::any_of(totals_->results(), depends)) settle();
}

}  // namespace spargo::detail
