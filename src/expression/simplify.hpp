#pragma once

#include "expression/pass.hpp"

namespace spargo::detail {

/// Checks a statement's shapes, and rewrites it into one that passes have: its value in the right type, a
/// basic reduction over at least one entry, and an update by a product confined to the rows that it changes.
void simplify(Statement& statement);

}  // namespace spargo::detail
