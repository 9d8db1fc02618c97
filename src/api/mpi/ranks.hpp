#pragma once

#include "api/team.hpp"

#include <functional>

namespace spargo::api {

/// Runs the work with the team of MPI_COMM_WORLD, whose ranks share out their node's cores. An error on one
/// rank is thrown on all. That is also so where a rank's `invocation`, such as its command line, is not that
/// of rank 0.
int on_all_ranks(const std::string& invocation, const std::function<int(const Team&)>& work);

}  // namespace spargo::api
