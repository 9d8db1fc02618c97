#pragma once

#include "direct/factor_set.hpp"

namespace spargo::detail {

/// An estimate from below of the condition number in the 1-norm.
double estimated_condition(const FactorSet& factors);

}  // namespace spargo::detail
