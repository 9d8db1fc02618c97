#pragma once

#include <spargo/detail/term.hpp>

#include <type_traits>
#include <utility>

namespace spargo {

/// A formula on vectors and scalars. It is evaluated, in one pass, when it is assigned or reduced.
template <Value T>
class Expression {
 public:
  using value_type = T;

 private:
  friend struct detail::Access;
  explicit Expression(detail::Term term) : inner_(std::move(term)) {}
  detail::Term inner_;
};

template <Value T>
class Vector;
template <Value T>
class VectorView;
template <Value T>
class Scalar;

namespace detail {

template <class X>
inline constexpr bool is_operand = false;
template <Value T>
inline constexpr bool is_operand<Expression<T>> = true;
template <Value T>
inline constexpr bool is_operand<Vector<T>> = true;
template <Value T>
inline constexpr bool is_operand<VectorView<T>> = true;
template <Value T>
inline constexpr bool is_operand<Scalar<T>> = true;

template <class X>
concept Operand = is_operand<X>;
template <class X>
concept Number = std::is_arithmetic_v<X> || is_complex_v<X>;
template <class A, class B>
concept Operands = (Operand<A> && (Operand<B> || Number<B>)) || (Number<A> && Operand<B>);

/// The type that X brings to an expression. A host number brings only whether it is complex.
template <class X>
auto sample() {
  if constexpr (Operand<X>) {
    return typename X::value_type{};
  } else {
    return std::conditional_t<is_complex_v<X>, std::complex<float>, float>{};
  }
}

template <class X>
using ValueOf = decltype(sample<X>());

template <class A, class B, class R = std::common_type_t<Real<ValueOf<A>>, Real<ValueOf<B>>>>
using Promoted = std::conditional_t<is_complex_v<ValueOf<A>> || is_complex_v<ValueOf<B>>, std::complex<R>, R>;

/// Anything but a complex value into a real one, which needs real() or abs().
template <class X, class T>
concept AssignableTo = (Operand<X> || Number<X>)&&(is_complex_v<T> || !is_complex_v<ValueOf<X>>);

template <class X>
Term term_of(const X& x) {
  if constexpr (Operand<X>) {
    return Access::inner(x);
  } else {
    return static_cast<std::conditional_t<is_complex_v<X>, std::complex<double>, double>>(x);
  }
}

template <class T>
Term term_of(const VectorView<T>& x) {
  return term_of(Access::inner(x));
}

template <class T, class... X>
Expression<T> expression(Op op, const X&... x) {
  return Access::make<Expression<T>>(combine(op, term_of(x)...));
}

}  // namespace detail

// + − * / work entry by entry. A Scalar or a host number stands for every entry. Mixed precisions give the
// wider one, and a host number takes the precision of the other side.
// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations.
#define SPARGO_BINARY(symbol, op)                                            \
  template <class A, class B>                                                \
  requires detail::Operands<A, B> Expression<detail::Promoted<A, B>>         \
  operator symbol(const A& a, const B& b) {                                  \
    return detail::expression<detail::Promoted<A, B>>(detail::Op::op, a, b); \
  }
#define SPARGO_UNARY(name, op, Result)                       \
  template <detail::Operand X, class T = detail::ValueOf<X>> \
  Expression<Result> name(const X& x) {                      \
    return detail::expression<Result>(detail::Op::op, x);    \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPARGO_BINARY(+, add)
SPARGO_BINARY(-, sub)
SPARGO_BINARY(*, mul)
SPARGO_BINARY(/, divide)
SPARGO_UNARY(operator-, negate, T)
SPARGO_UNARY(conj, conjugate, T)
SPARGO_UNARY(sqrt, square_root, T)
SPARGO_UNARY(exp, exponential, T)
SPARGO_UNARY(sin, sine, T)
SPARGO_UNARY(cos, cosine, T)
SPARGO_UNARY(abs, magnitude, Real<T>)
SPARGO_UNARY(real, real_part, Real<T>)
SPARGO_UNARY(imag, imag_part, Real<T>)

#undef SPARGO_BINARY
#undef SPARGO_UNARY

}  // namespace spargo
