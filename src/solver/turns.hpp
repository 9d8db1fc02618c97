#pragma once

#include "solver/column.hpp"

namespace spargo::detail {

/// What follows from a column's outcomes so far. Nothing means that its solve is over.
std::optional<Turn> next_turn(const Setup& setup, const Column& column);

/// The plans that a review may end that turn for.
std::vector<std::size_t> rivals_of(const Setup& setup, const Column& column, Turn turn);

}  // namespace spargo::detail
