#pragma once

#include "graph/weighted_graph.hpp"

namespace spargo::detail {

/// The first `count` vertices in approximate minimum degree order. The others are a halo, which will be
/// eliminated later, and only counts in the degrees. Its lists need hold only its edges to the first ones.
HostVector<index_t> approximate_minimum_degree(const WeightedGraph& graph, index_t count);

}  // namespace spargo::detail
