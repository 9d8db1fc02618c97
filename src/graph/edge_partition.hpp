#pragma once

#include "graph/coarsening.hpp"

namespace spargo::detail {

/// The part of each vertex, among parts of nearly equal weight that few edges join. It runs on one thread.
std::vector<int> partitioned(const CountedGraph& graph, int parts, std::uint64_t seed);

/// The sum of the counts of the edges between parts, each from both its ends.
offset_t edges_cut(const CountedGraph& graph, std::span<const int> part);

}  // namespace spargo::detail
