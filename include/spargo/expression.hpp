#pragma once

#include <spargo/detail/term.hpp>
#include <spargo/detail/transfer.hpp>

#include <type_traits>
#include <utility>
#include <vector>

namespace spargo {

template <Element T>
class Vector;
template <Element T>
class VectorView;
template <Element T>
class Scalar;
template <Element T>
class EntryView;

/// A formula on vectors and scalars. It is evaluated, in one pass, when it is assigned or reduced, with the
/// values that they have then.
template <Element T>
class Expression {
 public:
  using value_type = T;

  Expression(const Expression&) = default;
  /// Only a named one takes another formula, so that `gather(x, ids) = y` does not compile.
  Expression& operator=(const Expression&) & = default;

  Device device() const { return detail::device_of(inner_); }
  /// For a formula on scalars. It waits.
  T get() const {
    T value;
    detail::download(detail::evaluate_scalar(inner_, detail::type_of<T>, detail::Reduction::none), &value, 1);
    return value;
  }
  friend std::ostream& operator<<(std::ostream& out, const Expression& formula) {
    detail::print(out, detail::in_memory(formula.inner_));
    return out;
  }

  /// For a formula on vectors.
  std::int64_t size() const { return detail::length_of(inner_); }
  std::vector<T> to_host() const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    detail::download(detail::in_memory(inner_), values.data(), size());
    return values;
  }

 private:
  friend struct detail::Access;
  explicit Expression(detail::Term term) : inner_(std::move(term)) {}
  detail::Term inner_;
};

namespace detail {

template <class X>
inline constexpr bool is_operand = false;
template <class T>
inline constexpr bool is_operand<Expression<T>> = true;
template <class T>
inline constexpr bool is_operand<Vector<T>> = true;
template <class T>
inline constexpr bool is_operand<VectorView<T>> = true;
template <class T>
inline constexpr bool is_operand<Scalar<T>> = true;
template <class T>
inline constexpr bool is_operand<EntryView<T>> = true;

template <class X>
concept Operand = is_operand<X>;
template <class X>
concept OperandOrNumber = Operand<X> || Number<X>;

template <class X>
concept ScalarOperand =
    std::same_as<X, Scalar<typename X::value_type>> || std::same_as<X, EntryView<typename X::value_type>>;

template <OperandOrNumber X>
constexpr OperandType operand_type_of() {
  if constexpr (Operand<X>) {
    return {type_of<typename X::value_type>};
  } else {
    return {type_of<X>, true};
  }
}

template <class A, class B = A>
inline constexpr Type common_type = promoted(operand_type_of<A>(), operand_type_of<B>());

/// Whether the operation has these operands, of which one must be on a device.
template <Op op, class A, class B = A>
concept Takes = OperandOrNumber<A> && OperandOrNumber<B> &&(Operand<A> || Operand<B>)&&operation(op).takes(
    common_type<A, B>);

template <Op op, class A, class B = A>
using Result = Expression<ElementOf<operation(op).result(common_type<A, B>)>>;

/// Anything but a complex value into a real one, which needs real(), abs() or cast().
template <class X, class T>
concept AssignableTo = OperandOrNumber<X> &&(is_complex_v<T> || !is_complex(common_type<X>));

/// What a matrix of T multiplies.
template <class X, class T>
concept Multiplicand = Operand<X> && !ScalarOperand<X> && AssignableTo<X, T>;

/// alpha * A, for nothing but a product with a vector.
template <class Alpha, class Matrix>
struct Scaled {
  Alpha alpha;
  Matrix matrix;

  template <Operand X>
  auto operator*(const X& x) const {
    return alpha * (matrix * x);
  }
};

template <class X>
Term term_of(const X& x) {
  if constexpr (Operand<X>) {
    return Access::inner(x);
  } else {
    return x;
  }
}

template <class T>
Term term_of(const VectorView<T>& x) {
  return term_of(Access::inner(x));
}

template <Op op, class X>
Result<op, X> expression(const X& x) {
  return Access::make<Result<op, X>>(combine(op, term_of(x)));
}

template <Op op, class A, class B>
Result<op, A, B> expression(const A& a, const B& b) {
  return Access::make<Result<op, A, B>>(combine(op, term_of(a), term_of(b)));
}

template <class A, class B>
Expression<std::int32_t> logical(Op op, const A& a, const B& b) {
  return Access::make<Expression<std::int32_t>>(
      combine(op, combine(Op::is_true, term_of(a)), combine(Op::is_true, term_of(b))));
}

}  // namespace detail

// Everything here works entry by entry. A Scalar or a host number stands for every entry.
#define SPARGO_FOR_EACH_FUNCTION(UNARY, BINARY, COMPARISON)                    \
  /* Integers wrap around, and dividing one by zero gives 0. */                \
  BINARY(operator+, add)                                                       \
  BINARY(operator-, sub)                                                       \
  BINARY(operator*, mul)                                                       \
  BINARY(operator/, divide)                                                    \
  UNARY(operator-, negate)                                                     \
  UNARY(conj, conjugate)                                                       \
  UNARY(abs, magnitude)                                                        \
  UNARY(real, real_part)                                                       \
  UNARY(imag, imag_part)                                                       \
  /* These turn integers into doubles. */                                      \
  UNARY(sqrt, square_root)                                                     \
  UNARY(exp, exponential)                                                      \
  UNARY(log, logarithm)                                                        \
  UNARY(log10, decimal_logarithm)                                              \
  BINARY(pow, power)                                                           \
  UNARY(sin, sine)                                                             \
  UNARY(cos, cosine)                                                           \
  UNARY(tan, tangent)                                                          \
  UNARY(asin, arcsine)                                                         \
  UNARY(acos, arccosine)                                                       \
  UNARY(atan, arctangent)                                                      \
  UNARY(sinh, hyperbolic_sine)                                                 \
  UNARY(cosh, hyperbolic_cosine)                                               \
  UNARY(tanh, hyperbolic_tangent)                                              \
  /* Not for complex values. min and max give NaN where either side is NaN. */ \
  UNARY(ceil, round_up)                                                        \
  UNARY(floor, round_down)                                                     \
  BINARY(min, minimum)                                                         \
  BINARY(max, maximum)                                                         \
  /* These give a 32-bit 1 or 0. Complex values have only the last two. */     \
  COMPARISON(operator<, less)                                                  \
  COMPARISON(operator<=, less_equal)                                           \
  COMPARISON(operator>, greater)                                               \
  COMPARISON(operator>=, greater_equal)                                        \
  COMPARISON(operator==, equal)                                                \
  COMPARISON(operator!=, not_equal)

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations.
#define SPARGO_UNARY(name, op)              \
  template <class X>                        \
  requires detail::Takes<detail::Op::op, X> \
  auto name(const X& x) { return detail::expression<detail::Op::op>(x); }
#define SPARGO_BINARY(name, op)                \
  template <class A, class B>                  \
  requires detail::Takes<detail::Op::op, A, B> \
  auto name(const A& a, const B& b) { return detail::expression<detail::Op::op>(a, b); }
// NOLINTEND(bugprone-macro-parentheses)

SPARGO_FOR_EACH_FUNCTION(SPARGO_UNARY, SPARGO_BINARY, SPARGO_BINARY)
#undef SPARGO_BINARY
#undef SPARGO_UNARY

// For two operands of one type, so that std::min and std::max are not preferred where they are visible.
template <detail::Operand X>
auto min(const X& a, const X& b) {
  return min<X, X>(a, b);
}

template <detail::Operand X>
auto max(const X& a, const X& b) {
  return max<X, X>(a, b);
}

template <detail::Operand X>
Expression<typename X::value_type> operator+(const X& x) {
  return detail::Access::make<Expression<typename X::value_type>>(detail::term_of(x));
}

// Whatever is not zero is true.
template <detail::Operand X>
Expression<std::int32_t> operator!(const X& x) {
  return x == 0;
}

template <class A, class B>
requires detail::Takes<detail::Op::is_true, A, B> Expression<std::int32_t>
operator&&(const A& a, const B& b) { return detail::logical(detail::Op::minimum, a, b); }

template <class A, class B>
requires detail::Takes<detail::Op::is_true, A, B> Expression<std::int32_t>
operator||(const A& a, const B& b) { return detail::logical(detail::Op::maximum, a, b); }

/// a where the condition is true, else b. A NaN on the side that is not taken has no effect.
template <detail::OperandOrNumber Condition, detail::OperandOrNumber A, detail::OperandOrNumber B>
requires(detail::Operand<Condition> || detail::Operand<A> ||
         detail::Operand<B>) auto where(const Condition& condition, const A& a, const B& b) {
  return detail::Access::make<detail::Result<detail::Op::choose, A, B>>(
      detail::where(detail::term_of(condition), detail::term_of(a), detail::term_of(b)));
}

/// Converts between any two types, as assignment does. To an integer it rounds toward zero, stops at the
/// type's limits, and turns NaN into 0. From complex to real, which assignment refuses, it takes the real
/// part.
template <Element T, detail::Operand X>
Expression<T> cast(const X& x) {
  return detail::Access::make<Expression<T>>(detail::convert(detail::term_of(x), detail::type_of<T>));
}

}  // namespace spargo
