#include "expression/term.hpp"

#include "core/error.hpp"
#include "core/recycling.hpp"
#include "expression/leaf.hpp"
#include "expression/loops.hpp"

#include <cstring>

namespace spargo::detail {
namespace {

std::shared_ptr<Node> new_node(Op op, Type type) {
  return std::allocate_shared<Node>(Recycling<Node>(), op, type);
}

OperandType operand_type_of(const Term& term) { return {term->type, term->op == Op::constant}; }

AnyValue converted(const AnyValue& value, Type from, Type to) {
  AnyValue result;
  convert_loop(from, to)(1, &result, &value, nullptr, nullptr);
  return result;
}

/// A host integer takes the other side's type, and must keep its value there.
void check_fits(const Node& constant, Type type) {
  const AnyValue back = converted(converted(constant.constant, constant.type, type), type, constant.type);
  if (std::memcmp(back.bytes, constant.constant.bytes, size_of(constant.type)) == 0) return;
  const AnyValue shown = converted(constant.constant, constant.type, Type::f64);
  fail("the number {} does not fit the {}-bit {} integers that it is combined with",
       std::bit_cast<std::array<double, 2>>(shown)[0], 8 * size_of(type),
       is_unsigned(type) ? "unsigned" : "signed");
}

/// Makes the operand the node's next one, in that type.
void attach(Node& node, int place, Term&& operand, Type type) {
  // Each use of a shared part is worked out again, so a formula that is built in a loop can grow without
  // bound.
  constexpr int most_parts = 1000;
  if ((node.parts += operand->parts) > most_parts)
    fail(
        "a formula may have {} operands and operations, and this one has more; assign a part of it to a "
        "vector",
        most_parts);
  node.has_leaf |= operand->has_leaf;
  assert(node.columns == 1 || operand->columns == 1 || operand->columns == node.columns);
  node.columns = std::max(node.columns, operand->columns);
  if (node.size == Node::uniform) node.size = operand->size, node.split = operand->split;
  if (operand->size != Node::uniform && operand->split != node.split)
    check_same_split(node.split, operand->split);
  if (operand->size != Node::uniform && operand->size != node.size)
    fail("the vectors' lengths differ: {} and {}", node.size, operand->size);
  if (!node.queue) node.queue = operand->queue;
  if (operand->queue && *operand->queue != *node.queue) check_same_device(**node.queue, **operand->queue);
  if (operand->op == Op::constant && operand->type != type && is_integer(type)) check_fits(*operand, type);
  node.operands[place] = operand->type == type ? std::move(operand) : convert(std::move(operand), type);
}

}  // namespace

Term::Term(const Array& array) {
  auto node = new_node(Op::array, array.type);
  node->size = array.scalar ? Node::uniform : array.size;
  node->queue = &queue_of(array);
  node->array = array;
  node->columns = array.columns;
  node->split = array.split;
  node_ = std::move(node);
}

Term::Term(Type type, const void* constant) {
  auto node = new_node(Op::constant, type);
  std::memcpy(node->constant.bytes, constant, size_of(type));
  node_ = std::move(node);
}

void check_same_device(const Queue& a, const Queue& b) {
  if (&a.context() == &b.context()) return;
  const std::string &first = a.context().info().name, &second = b.context().info().name;
  fail("the operands are on different devices: {} and {}{}", first, second,
       first == second ? " in another OpenCL context" : "");
}

Term combine(Op op, Term a, Term b) {
  const Operation& what = operation(op);
  const Type type = what.computes_in(b ? promoted(operand_type_of(a), operand_type_of(b)) : a->type);
  if (!what.takes(type)) fail("complex values have no order, so they have no {}", what.name);
  if (!is_complex(type) && (op == Op::conjugate || op == Op::real_part)) return a;
  if (op == Op::is_true && a->op < Op::choose && operation(a->op).gives == Gives::truth) return a;
  auto node = new_node(op, what.result(type));
  attach(*node, 0, std::move(a), type);
  if (b) attach(*node, 1, std::move(b), type);
  return Term(std::move(node));
}

Term where(Term truth, Term a, Term b) {
  auto node = new_node(Op::choose, promoted(operand_type_of(a), operand_type_of(b)));
  attach(*node, 0, truth->type == Type::i32 ? std::move(truth) : is_true(truth), Type::i32);
  attach(*node, 1, std::move(a), node->type);
  attach(*node, 2, std::move(b), node->type);
  if (node->queue) check_supported((*node->queue)->context(), node->type);
  return Term(std::move(node));
}

Term convert(Term value, Type type) {
  if (value->type == type) return value;
  if (value->op == Op::constant) return {type, converted(value->constant, value->type, type).bytes};
  if (value->queue) check_supported((*value->queue)->context(), type);
  auto node = new_node(Op::convert, type);
  node->parts += value->parts;
  node->has_leaf = value->has_leaf;
  node->size = value->size;
  node->columns = value->columns;
  node->split = value->split;
  node->queue = value->queue;
  node->operands[0] = std::move(value);
  return Term(std::move(node));
}

Term dot_term(Term a, Term b) {
  const Type type = summed_as(promoted(operand_type_of(a), operand_type_of(b)));
  return combine(Op::mul, convert(combine(Op::conjugate, std::move(a)), type), std::move(b));
}

offset_t length_of(const Term& value) {
  if (value->size == Node::uniform) fail("a vector is needed here, and this is a scalar");
  return value->size;
}

Device device_of(const Term& value) { return Access::make<Device>(*value->queue); }

Term positions(const Extent& extent) {
  auto node = new_node(Op::position, Type::i64);
  node->size = extent.size;
  node->split = extent.split;
  const Term own(std::move(node));
  return extent.split ? own + extent.split->first() : own;
}

Term leaf_term(const std::shared_ptr<const Leaf>& leaf, const Term& input) {
  if (input->size == Node::uniform) fail("a matrix multiplies a vector, not a scalar");
  check_same_split(leaf->input_split(), input->split);
  if (input->size != leaf->cols())
    fail("the matrix has {} columns and the vector has length {}", leaf->cols(), input->size);
  if (input->queue) check_same_device(*leaf->queue(), **input->queue);
  auto node = new_node(Op::leaf, leaf->type());
  node->parts += input->parts;
  node->has_leaf = true;
  node->size = leaf->rows();
  node->columns = input->columns;
  node->split = leaf->result_split();
  node->queue = &leaf->queue();
  node->operands[0] = convert(input, leaf->type());
  node->leaf = leaf;
  return Term(std::move(node));
}

}  // namespace spargo::detail
