#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// Adds a second level to a preconditioner that works on blocks of rows. `bounds` has this rank's blocks, as
/// block_bounds gives them. The coarse problem goes to `solver`, which factors it.
Preconditioner with_coarse_space(Preconditioner one_level, const PreconditionerInput& input,
                                 const std::vector<offset_t>& bounds, const InnerSolver& solver);

}  // namespace spargo::detail
