#include "expression/simplify.hpp"

#include "core/error.hpp"

namespace spargo::detail {
namespace {

void simplify_reduction(Statement& statement) {
  auto& [target, value, reduction, with_next] = statement;
  if (value->size == Node::uniform) fail("a reduction needs a vector, and this is a scalar");
  if (extent_of(value).total() == 0) {
    if (reduction >= Reduction::mean && reduction <= Reduction::argmax) {
      constexpr const char* names[] = {"mean", "minimum", "maximum", "largest magnitude"};
      fail("a vector of length 0 has no {}",
           names[static_cast<int>(reduction) - static_cast<int>(Reduction::mean)]);
    }
    statement = {target, convert(reduction == Reduction::all_zero ? 1 : 0, target.type)};
    return;
  }
  const auto widened = [](const Term& term) { return convert(term, summed_as(term->type)); };
  switch (reduction) {
    case Reduction::argmax: return;
    case Reduction::norm2: value = convert(value, floating_of(value->type)); return;
    case Reduction::norm1: statement = {target, abs(widened(value)), Reduction::sum}; break;
    case Reduction::squared_norm: statement = {target, abs_squared(widened(value)), Reduction::sum}; break;
    case Reduction::norm_inf: statement = {target, abs(value), Reduction::max}; break;
    case Reduction::all_zero: statement = {target, equal(value, 0), Reduction::min}; break;
    default: break;
  }
  value = convert(value, target.type);
}

/// For a multiple of one leaf with few active rows: the same on those rows, whose positions go to `rows`.
Term on_active_rows(const Term& term, Array& rows) {
  const auto& [a, b, c] = term->operands;
  if (term->op == Op::leaf) {
    const ActiveRows active = term->leaf->active_rows();
    rows = active.positions;
    return active.leaf ? leaf_term(active.leaf, a) : Term();
  }
  if (term->op != Op::mul || (a->size != Node::uniform && b->size != Node::uniform)) return {};
  const bool leads = a->size == Node::uniform;
  const Term rest = on_active_rows(leads ? b : a, rows);
  return !rest ? Term() : leads ? a * rest : rest * b;
}

void confine_update(Statement& statement) {
  const Node& sum = *statement.value;
  if ((sum.op != Op::add && sum.op != Op::sub) || statement.target.scalar || statement.target.places) return;
  const Term& old = sum.operands[0];
  if (old->op != Op::array || !same(old->array, statement.target)) return;
  Array rows;
  if (const Term change = on_active_rows(sum.operands[1], rows)) {
    const Array target = at_positions(statement.target, rows);
    statement = {target, combine(sum.op, target, change)};
  }
}

}  // namespace

void simplify(Statement& statement) {
  assert(statement.value->columns == 1 || statement.value->columns == statement.target.columns);
  if (statement.reduction != Reduction::none) return simplify_reduction(statement);
  if (const offset_t size = statement.value->size; size != Node::uniform) {
    if (statement.target.scalar) fail("a vector of length {} cannot be assigned to a scalar", size);
    check_same_split(statement.target.split, statement.value->split);
    if (size != statement.target.size)
      fail("the vectors' lengths differ: {} is assigned to {}", size, statement.target.size);
  }
  statement.value = convert(std::move(statement.value), statement.target.type);
  if (statement.value->has_leaf) confine_update(statement);
}

}  // namespace spargo::detail
