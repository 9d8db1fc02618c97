#pragma once

// Each of these takes any formula, runs at once in one pass, and leaves its result on the device.

#include <spargo/scalar.hpp>

namespace spargo {
namespace detail {

template <Reduction reduction, class A, class B = A>
using Reduced = Scalar<ElementOf<result_of(reduction, common_type<A, B>)>>;

template <Reduction reduction, class X>
Reduced<reduction, X> reduced(const X& x) {
  return Access::make<Reduced<reduction, X>>(term_of(x), reduction);
}

template <class X>
concept OrderedOperand = Operand<X> && !is_complex(common_type<X>);

}  // namespace detail

/// Integers are summed in 64 bits, here and in dot, norm1 and squared_norm.
template <detail::Operand X>
auto sum(const X& x) {
  return detail::reduced<detail::Reduction::sum>(x);
}

/// The sum of conj(a) * b.
template <detail::Operand A, detail::Operand B>
auto dot(const A& a, const B& b) {
  return detail::Access::make<detail::Reduced<detail::Reduction::sum, A, B>>(
      detail::dot_term(detail::term_of(a), detail::term_of(b)), detail::Reduction::sum);
}

/// A double for integers. The mean, min, max and argmax of no entries are errors.
template <detail::Operand X>
auto mean(const X& x) {
  return detail::reduced<detail::Reduction::mean>(x);
}

/// NaN where any entry is NaN, as are max and the norms.
template <detail::OrderedOperand X>
auto min(const X& x) {
  return detail::reduced<detail::Reduction::min>(x);
}

template <detail::OrderedOperand X>
auto max(const X& x) {
  return detail::reduced<detail::Reduction::max>(x);
}

/// The first position of the largest magnitude, or of a NaN.
template <detail::Operand X>
Scalar<std::int64_t> argmax_abs(const X& x) {
  return detail::reduced<detail::Reduction::argmax>(x);
}

/// The sum of the magnitudes.
template <detail::Operand X>
auto norm1(const X& x) {
  return detail::reduced<detail::Reduction::norm1>(x);
}

/// The Euclidean norm; a double for integers. It overflows or underflows only where the result itself does.
template <detail::Operand X>
auto norm2(const X& x) {
  return detail::reduced<detail::Reduction::norm2>(x);
}

/// The largest magnitude.
template <detail::Operand X>
auto norm_inf(const X& x) {
  return detail::reduced<detail::Reduction::norm_inf>(x);
}

template <detail::Operand X>
auto squared_norm(const X& x) {
  return detail::reduced<detail::Reduction::squared_norm>(x);
}

/// 1 where every entry is zero, else 0.
template <detail::Operand X>
Scalar<std::int32_t> all_zero(const X& x) {
  return detail::reduced<detail::Reduction::all_zero>(x);
}

}  // namespace spargo
