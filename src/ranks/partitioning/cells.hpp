#pragma once

#include "graph/coarsening.hpp"
#include "ranks/partitioning/node_graph.hpp"

namespace spargo::detail {

/// Some hundreds of compact regions for each rank. They take no notice of which rank holds a vertex.
struct Cells {
  index_t count = 0;
  HostVector<index_t> of_vertex;       ///< Also for the ghosts.
  HostVector<std::uint16_t> distance;  ///< Of each own vertex, from its cell's seed.
};

Cells voronoi_cells(const NodeGraph& graph);

/// The symmetric graph between the cells, which every rank gets. An edge counts from both its ends.
CountedGraph graph_of_cells(const NodeGraph& graph, const Cells& cells);

}  // namespace spargo::detail
