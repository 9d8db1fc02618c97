#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// An inner solver is expected to stop short, and only the outer residual counts.
enum class OnFailure { warn, go_on };

/// The operator that solves from a zero guess, and passes on its best x whether that converged or not.
OperatorPtr inverse_of(const std::shared_ptr<const Setup>& setup, OnFailure on_failure);

}  // namespace spargo::detail
