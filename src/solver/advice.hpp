#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// For a solve that failed: what went wrong, what is amiss with the matrix, and what to try. `at_precision`
/// says that rounding accounts for the residual.
std::string advice(const Setup& setup, const Report& report, bool at_precision);

}  // namespace spargo::detail
