#pragma once

#include <spargo/detail/array.hpp>

#include <memory>

namespace spargo::detail {

/// The types that an operation has. `ordered` is all but the complex ones; `floating` turns integers into
/// doubles first.
enum class Domain : std::uint8_t { any, ordered, floating };
/// The result's type: the operands', their real type, or a 32-bit 1 or 0.
enum class Gives : std::uint8_t { same, real, truth };

// X(function in the kernel dialect, operands, Domain, Gives)
#define SPARGO_OPERATIONS(X)               \
  X(negate, 1, any, same)                  \
  X(conjugate, 1, any, same)               \
  X(magnitude, 1, any, real)               \
  X(squared_magnitude, 1, any, real)       \
  X(real_part, 1, any, real)               \
  X(imag_part, 1, any, real)               \
  X(is_true, 1, any, truth)                \
  X(round_up, 1, ordered, same)            \
  X(round_down, 1, ordered, same)          \
  X(square_root, 1, floating, same)        \
  X(exponential, 1, floating, same)        \
  X(logarithm, 1, floating, same)          \
  X(decimal_logarithm, 1, floating, same)  \
  X(sine, 1, floating, same)               \
  X(cosine, 1, floating, same)             \
  X(tangent, 1, floating, same)            \
  X(arcsine, 1, floating, same)            \
  X(arccosine, 1, floating, same)          \
  X(arctangent, 1, floating, same)         \
  X(hyperbolic_sine, 1, floating, same)    \
  X(hyperbolic_cosine, 1, floating, same)  \
  X(hyperbolic_tangent, 1, floating, same) \
  X(power, 2, floating, same)              \
  X(chain, 2, floating, same)              \
  X(add, 2, any, same)                     \
  X(sub, 2, any, same)                     \
  X(mul, 2, any, same)                     \
  X(divide, 2, any, same)                  \
  X(minimum, 2, ordered, same)             \
  X(maximum, 2, ordered, same)             \
  X(less, 2, ordered, truth)               \
  X(less_equal, 2, ordered, truth)         \
  X(greater, 2, ordered, truth)            \
  X(greater_equal, 2, ordered, truth)      \
  X(equal, 2, any, truth)                  \
  X(not_equal, 2, any, truth)

enum class Op : std::uint8_t {
#define SPARGO_NAME(name, operands, domain, gives) name,
  SPARGO_OPERATIONS(SPARGO_NAME)
#undef SPARGO_NAME
      choose,
  convert,
  constant,
  array,
  position,
  leaf,
};

struct Operation {
  const char* name;
  int operands;
  Domain domain;
  Gives gives;

  constexpr Type computes_in(Type type) const {
    return domain == Domain::floating ? floating_of(type) : type;
  }
  constexpr bool takes(Type type) const { return domain != Domain::ordered || !is_complex(type); }
  constexpr Type result(Type type) const {
    return gives == Gives::truth ? Type::i32 : gives == Gives::real ? real_of(type) : computes_in(type);
  }
};

inline constexpr Operation operations[] = {
#define SPARGO_ROW(name, operands, domain, gives) {#name, operands, Domain::domain, Gives::gives},
    SPARGO_OPERATIONS(SPARGO_ROW)
#undef SPARGO_ROW
        {"choose", 3, Domain::any, Gives::same}};

constexpr const Operation& operation(Op op) { return operations[static_cast<int>(op)]; }

/// How a statement turns its expression into its target.
enum class Reduction : std::uint8_t {
  none,
  sum,
  mean,
  min,
  max,
  argmax,
  norm2,
  // These become the ones above.
  norm1,
  norm_inf,
  squared_norm,
  all_zero,
};

constexpr Type result_of(Reduction reduction, Type type) {
  switch (reduction) {
    case Reduction::sum: return summed_as(type);
    case Reduction::mean: return floating_of(type);
    case Reduction::argmax: return Type::i64;
    case Reduction::norm2: return real_of(floating_of(type));
    case Reduction::norm1:
    case Reduction::squared_norm: return real_of(summed_as(type));
    case Reduction::norm_inf: return real_of(type);
    case Reduction::all_zero: return Type::i32;
    default: return type;
  }
}

struct Node;

/// An expression tree whose types are checked at run time. It shares ownership of what it reads.
class Term {
 public:
  Term() = default;
  Term(const Array& array);
  template <Number T>
  Term(T constant) : Term(type_of<T>, &as_lvalue(static_cast<ElementOf<type_of<T>>>(constant))) {}
  Term(Type type, const void* constant);
  explicit Term(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const Node& operator*() const { return *node_; }
  const Node* operator->() const { return node_.get(); }

 private:
  template <class T>
  static const T& as_lvalue(const T& value) {
    return value;
  }

  std::shared_ptr<const Node> node_;
};

Term combine(Op op, Term a, Term b = {});
Term where(Term truth, Term a, Term b);
Term convert(Term value, Type type);
/// conj(a) * b, in the type that its sum is kept in.
Term dot_term(Term a, Term b);
/// Throws for a formula on scalars alone.
std::int64_t length_of(const Term& value);
Device device_of(const Term& value);

/// target = value. A target with no entries that `may_resize` gets the value's size, and device if it has
/// none.
void assign(Array& target, Term value, bool may_resize);
/// The array that the value reads, where it does no more than that; otherwise a new one.
Array in_memory(const Term& value);
Array evaluate_scalar(Term value, Type type, Reduction reduction);

}  // namespace spargo::detail
