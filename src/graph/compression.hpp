#pragma once

#include "graph/graph.hpp"
#include "graph/weighted_graph.hpp"

namespace spargo::detail {

/// Vertices that are adjacent and have the same other neighbours, such as the unknowns of a node, are
/// indistinguishable: a good ordering takes them together (Ashcraft, 1995). Here each such set is one vertex.
struct CompressedGraph {
  WeightedGraph graph;
  HostVector<index_t> vertex_of;  ///< For each vertex of the original.
};

/// For a symmetric pattern, with or without its diagonal. Call it within a task.
CompressedGraph compressed(TaskTeam& team, const GraphView& pattern);

/// Whether a square pattern equals its transpose. It compares 64-bit checksums, which takes one pass in
/// order.
bool is_symmetric(const GraphView& pattern);

}  // namespace spargo::detail
