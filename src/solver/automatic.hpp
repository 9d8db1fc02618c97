#pragma once

#include "solver/factor_forecast.hpp"
#include "solver/plans.hpp"

namespace spargo::detail {

/// The plans for a matrix where neither the method nor the preconditioner is named.
std::vector<Plan> choose_both(const SparseOperator& matrix, const Options& options, const KnownFill& fill);
/// The same where only the method is, which must allow a choice.
std::vector<Plan> choose_precond(const SparseOperator& matrix, const Options& options);

}  // namespace spargo::detail
