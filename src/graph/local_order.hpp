#pragma once

// Orders of a graph's vertices in which neighbours are near each other. The graph is in CSR form on any
// device.

#include "device/memory.hpp"

namespace spargo::detail {

/// The share of a sample's edges that lead far away, and not near to where those of the next vertices lead.
/// It is about 0 for a grid or after Cuthill–McKee, and about 1 in a random order.
double scattered_share(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour);

/// The vertices in their new order.
Buffer<index_t> local_order(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour);

}  // namespace spargo::detail
