#pragma once

#include "solver/defect_correction.hpp"

namespace spargo::detail {

/// Iterative refinement of an iterate whose residual is all rounding. Where the corrections become small, x
/// takes them, and the result is an estimate of its relative error. Otherwise x is left as it was.
std::optional<double> refine(const Setup& setup, std::size_t plan, offset_t last_iteration, Iterate& iterate,
                             IterationLog& log);

}  // namespace spargo::detail
