#pragma once

// Gathering and scattering dual numbers, as selection.hpp does plain ones.

#include <spargo/dual_vector.hpp>
#include <spargo/selection.hpp>

namespace spargo {
namespace detail {
DualTerm dual_gather(const std::shared_ptr<const Selected>& selected, const DualTerm& x);
}

template <detail::DualOperand X>
DualExpression<typename X::value_type> gather(const X& x, const Selection& positions) {
  return detail::Access::make<DualExpression<typename X::value_type>>(
      detail::dual_gather(detail::Access::inner(positions), detail::dual_term_of(x)));
}

template <Value T, detail::DualAssignableTo<T> X>
void scatter(DualVector<T>& x, const Selection& positions, const X& values, Scatter how = Scatter::insert) {
  DualVector<T> given(x.device(), positions.size(), x.tangents());
  given = values;
  scatter(x.value(), positions, given.value(), how);
  for (int k = 0; k < x.tangents(); ++k) scatter(x.tangent(k), positions, given.tangent(k), how);
}

}  // namespace spargo
