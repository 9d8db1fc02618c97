#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// The strongly connected component of each vertex, numbered so that no edge leads to a higher one (Tarjan,
/// 1972). An edge leads to vertex_of[target]. For a matched matrix, they give its block triangular form.
std::vector<index_t> strong_components(const GraphView& graph, std::span<const index_t> vertex_of);

}  // namespace spargo::detail
