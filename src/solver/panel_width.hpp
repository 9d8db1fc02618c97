#pragma once

// How many columns go together. No result depends on that, only the time and the memory. Both calls are
// collective.

#include "solver/setup.hpp"

namespace spargo::detail {

/// For the columns that the driver has under way at once, of so many.
int driver_panel_width(const Setup& setup, offset_t columns);
/// For a plan's method, among those.
int method_panel_width(const Setup& setup, std::size_t plan, offset_t columns);

}  // namespace spargo::detail
