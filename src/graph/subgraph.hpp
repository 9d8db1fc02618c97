#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// The vertices from `first` up to `end`, and those that are at most `layers` edges from them, ascending.
std::vector<index_t> with_overlap(const GraphView& graph, index_t first, index_t end, int layers);

struct Subgraph {
  Graph graph;                 ///< Its vertex k is the k-th of those that were given.
  std::vector<offset_t> edge;  ///< The number that each of its edges has in the whole graph.
};

/// The edges between those vertices, which are ascending. That is the pattern of a principal submatrix.
Subgraph induced_subgraph(const GraphView& graph, std::span<const index_t> vertices);

}  // namespace spargo::detail
