#pragma once

#include "ranks/partitioning/node_graph.hpp"

namespace spargo::detail {

/// Moves vertices between the parts, of which there is one for each rank, so that fewer edges are cut. `part`
/// has the ghosts too, and only the own vertices' are valid afterwards. Gives the edges that are cut.
offset_t smooth_borders(const NodeGraph& graph, HostVector<int>& part);

}  // namespace spargo::detail
