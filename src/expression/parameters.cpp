#include "expression/parameters.hpp"

#include <algorithm>

namespace spargo::detail {

ParameterCount& ParameterCount::add(const Array& array) {
  if (std::ranges::any_of(arrays_, [&](const Array* known) { return same(*known, array); })) return *this;
  arrays_.push_back(&array);
  bytes_ += 16 + (array.stride == 1 ? 0 : 8) + (array.pitch <= 1 ? 0 : 8);
  return array.places ? add(array.places->positions) : *this;
}

ParameterCount& ParameterCount::add(const Term& term) {
  if (term->op == Op::array) return add(term->array);
  if ((term->op == Op::constant || term->op == Op::leaf) &&
      std::ranges::find(nodes_, &*term) == nodes_.end()) {
    nodes_.push_back(&*term);
    // A constant may need as much again to be aligned.
    bytes_ +=
        term->op == Op::leaf ? term->leaf->parameter_bytes() : 2 * static_cast<int>(size_of(term->type));
  }
  for (const Term& operand : term->operands)
    if (operand) add(operand);
  return *this;
}

ParameterCount& ParameterCount::add(const Pass& pass) {
  for (const auto* statements : {&pass.sweep, &pass.scalars})
    for (const Statement& statement : *statements) add(statement);
  return *this;
}

}  // namespace spargo::detail
