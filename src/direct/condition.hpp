#pragma once

#include "direct/factors.hpp"

namespace spargo::detail {

/// An estimate of ‖A‖₁ ‖A⁻¹‖₁ from a few solves. It is a lower bound, and seldom under a third of the truth.
template <class W>
double estimated_condition(const HostMatrix<W>& matrix, const DirectFactors<W>& factors);

}  // namespace spargo::detail
