#pragma once

#include <spargo/options.hpp>

#include "kernels/lookahead.hpp"
#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// Lists most of the modules of such a set-up and solve, by going through them on the host with a small
/// matrix.
void rehearse(Lookahead& ahead, Type type, Method method, Precond precond);

/// Where a GPU meets these options for the first time, other threads start to compile what they will need.
/// The future waits when it is destroyed.
std::future<void> start_compiling_for(const LinearOperator& matrix, const Options& options);

}  // namespace spargo::detail
