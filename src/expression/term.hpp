#pragma once

#include <spargo/detail/term.hpp>

#include "device/array.hpp"

#include <array>

namespace spargo::detail {

class Leaf;

/// One value of any type.
struct alignas(16) AnyValue {
  std::byte bytes[sizeof(std::complex<double>)] = {};
};

struct Node {
  static constexpr offset_t uniform = -1;

  Node(Op what, Type result) : op(what), type(result) {}

  Op op;
  Type type;
  int parts = 1;                      ///< Its tree's nodes, with a shared one counted at each use.
  bool has_leaf = false;              ///< Anywhere in its tree.
  offset_t size = uniform;            ///< Entries; `uniform` for one value that stands for all.
  int columns = 1;                    ///< Of its panels. An operand with one column stands for all.
  const QueuePtr* queue = nullptr;    ///< Of its first operand on a device, which the tree keeps alive.
  std::array<Term, 3> operands = {};  ///< Already converted to one type, but for choose's 32-bit truth.
  Array array = {};
  AnyValue constant = {};
  std::shared_ptr<const Leaf> leaf = nullptr;
  SplitPtr split = nullptr;

  /// What names its function.
  Type operand_type() const { return operands[op == Op::choose ? 1 : 0]->type; }
};

inline Extent extent_of(const Term& term) { return {term->size, term->split}; }

/// 0, 1, 2, …, counted over all ranks.
Term positions(const Extent& extent);
/// The leaf's result for `input`.
Term leaf_term(const std::shared_ptr<const Leaf>& leaf, const Term& input);

/// Throws where the two queues are on different devices.
void check_same_device(const Queue& a, const Queue& b);

/// Calls visit(node) for every node. A leaf's input, which is read as a whole, is not entered.
template <class Visit>
void for_each_node(const Term& term, const Visit& visit) {
  visit(*term);
  if (term->op == Op::leaf) return;
  for (const Term& operand : term->operands)
    if (operand) for_each_node(operand, visit);
}

inline Term operator+(const Term& a, const Term& b) { return combine(Op::add, a, b); }
inline Term operator-(const Term& a, const Term& b) { return combine(Op::sub, a, b); }
inline Term operator*(const Term& a, const Term& b) { return combine(Op::mul, a, b); }
inline Term operator/(const Term& a, const Term& b) { return combine(Op::divide, a, b); }
inline Term operator-(const Term& a) { return combine(Op::negate, a); }
inline Term conj(const Term& a) { return combine(Op::conjugate, a); }
inline Term sqrt(const Term& a) { return combine(Op::square_root, a); }
inline Term sin(const Term& a) { return combine(Op::sine, a); }
inline Term abs(const Term& a) { return combine(Op::magnitude, a); }
inline Term abs_squared(const Term& a) { return combine(Op::squared_magnitude, a); }
inline Term real(const Term& a) { return combine(Op::real_part, a); }
inline Term is_true(const Term& a) { return combine(Op::is_true, a); }
inline Term max(const Term& a, const Term& b) { return combine(Op::maximum, a, b); }
inline Term min(const Term& a, const Term& b) { return combine(Op::minimum, a, b); }
inline Term less(const Term& a, const Term& b) { return combine(Op::less, a, b); }
inline Term equal(const Term& a, const Term& b) { return combine(Op::equal, a, b); }
inline Term not_equal(const Term& a, const Term& b) { return combine(Op::not_equal, a, b); }

inline Term is_zero(const Term& a) { return equal(a, 0); }
inline Term is_nan(const Term& a) { return not_equal(a, a); }
/// Zero times a number is zero unless that is Inf or NaN.
inline Term is_not_finite(const Term& a) { return is_true(a * 0.0); }

/// Real numbers from −0.5 to 0.5 with no regular pattern, which depend on the position alone. Their phases
/// have ever larger steps, so every frequency is present. Each odd `seed` gives others.
inline Term pseudorandom(const Extent& extent, Type type, std::uint32_t seed) {
  const Term index = convert(positions(extent), Type::u32) + 1U;
  return convert(index * index * seed, type) * 0x1p-32 - 0.5;
}

// For truth values, which are zero or positive.
inline Term either(const Term& a, const Term& b) { return a + b; }
inline Term both(const Term& a, const Term& b) { return a * b; }

}  // namespace spargo::detail
