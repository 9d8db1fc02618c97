#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// The factory that preconditioners get in their input.
std::unique_ptr<const InnerSolver> make_inner_solver();

}  // namespace spargo::detail
