#pragma once

#include "solver/column.hpp"

namespace spargo::detail {

/// Gives a plan its turn with a block of columns, and gives an outcome for each. It builds the plan's
/// preconditioner where that is still to do.
std::vector<Outcome> run_plan(const Setup& setup, Turn turn, std::span<Column* const> columns);

}  // namespace spargo::detail
