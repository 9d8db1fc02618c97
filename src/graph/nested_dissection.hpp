#pragma once

#include "graph/weighted_graph.hpp"

namespace spargo::detail {

struct Dissection {
  HostVector<index_t> order;
  index_t top_separator_weight = 0;
  /// Ascending runs of the order that separators cut off from all earlier vertices.
  std::vector<VertexRun> domains = {};
};

/// Orders each side of a separator in the same way, and then the separator (George, 1973). The result does
/// not depend on the number of threads.
Dissection nested_dissection(TaskTeam& team, const WeightedGraph& graph);

}  // namespace spargo::detail
