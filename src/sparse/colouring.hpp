#pragma once

// Greedy colouring has the dependencies of a lower triangular solve, so it runs on that schedule, on the
// structure's own device.

#include "sparse/structure.hpp"

namespace spargo::detail {

/// For a symmetric structure. Each row gets the first colour that no earlier row joined to it has.
Buffer<index_t> first_fit_colours(const Structure& graph);

/// The rows sorted by those colours.
Buffer<index_t> multicolour_order(const Structure& graph);

}  // namespace spargo::detail
