#include "expression/term.hpp"

#include "core/error.hpp"
#include "expression/leaf.hpp"

namespace spargo::detail {
namespace {

struct Operation {
  std::string_view name;
  bool gives_real;
};

constexpr Operation operations[] = {
#define SPARGO_ROW(name, operands, real) {#name, real},
    SPARGO_OPERATIONS(SPARGO_ROW)
#undef SPARGO_ROW
};

Term constant(std::complex<double> value, Type type) {
  auto node = std::make_shared<Node>();
  node->type = type;
  node->constant = value;
  return Term(std::move(node));
}

/// The widest precision among the operands that are not host numbers; complex if any operand is.
Type common_type(std::initializer_list<const Term*> operands) {
  bool complex = false, wide = false;
  for (const Term* operand : operands) {
    if (!*operand) continue;
    complex |= is_complex((*operand)->type);
    wide |= (*operand)->op != Op::constant && is_double((*operand)->type);
  }
  const Type real = wide ? Type::f64 : Type::f32;
  return complex ? complex_of(real) : real;
}

}  // namespace

Term::Term(const Array& array) {
  auto node = std::make_shared<Node>();
  node->op = Op::array;
  node->type = array.type;
  node->size = array.scalar ? Node::uniform : array.size;
  node->queue = &queue_of(array);
  node->array = array;
  node_ = std::move(node);
}

Term::Term(double value) : Term(constant(value, Type::f64)) {}
Term::Term(std::complex<double> value) : Term(constant(value, Type::c64)) {}

std::string_view name_of(Op op) { return operations[static_cast<int>(op)].name; }

void check_same_device(const Queue& a, const Queue& b) {
  if (&a.context() != &b.context())
    fail("the operands are on different devices: {} and {}", a.context().info().name,
         b.context().info().name);
}

Term combine(Op op, const Term& a, const Term& b, const Term& c) {
  const Type type = common_type({&a, &b, &c});
  if (!is_complex(type) && (op == Op::conjugate || op == Op::real_part)) return a;
  auto node = std::make_shared<Node>();
  node->op = op;
  node->type = operations[static_cast<int>(op)].gives_real ? real_of(type) : type;
  std::size_t count = 0;
  for (const Term* given : {&a, &b, &c}) {
    if (!*given) break;
    const Node& operand = **given;
    if (node->size == Node::uniform) node->size = operand.size;
    if (operand.size != Node::uniform && operand.size != node->size)
      fail("the vectors' lengths differ: {} and {}", node->size, operand.size);
    if (!node->queue) node->queue = operand.queue;
    if (operand.queue) check_same_device(**node->queue, **operand.queue);
    node->operands[count++] = convert(*given, type);
  }
  return Term(std::move(node));
}

Term convert(const Term& value, Type type) {
  if (value->type == type) return value;
  if (value->op == Op::constant) return constant(value->constant, type);
  return Term(std::make_shared<Node>(Node{
      .op = Op::convert, .type = type, .size = value->size, .queue = value->queue, .operands = {value}}));
}

Term positions(Type type, offset_t size) {
  return Term(std::make_shared<Node>(Node{.op = Op::position, .type = real_of(type), .size = size}));
}

Term leaf_term(const std::shared_ptr<const Leaf>& leaf, const Term& input) {
  if (input->size == Node::uniform) fail("a matrix multiplies a vector, not a scalar");
  if (input->size != leaf->cols())
    fail("the matrix has {} columns and the vector has length {}", leaf->cols(), input->size);
  if (input->queue) check_same_device(*leaf->queue(), **input->queue);
  return Term(std::make_shared<Node>(Node{.op = Op::leaf,
                                          .type = leaf->type(),
                                          .size = leaf->rows(),
                                          .queue = &leaf->queue(),
                                          .operands = {convert(input, leaf->type())},
                                          .leaf = leaf}));
}

}  // namespace spargo::detail
