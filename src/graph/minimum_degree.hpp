#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// The vertices of a symmetric graph with loops, in approximate minimum degree order (AMD).
std::vector<index_t> approximate_minimum_degree(const GraphView& graph);

}  // namespace spargo::detail
