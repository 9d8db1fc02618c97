// Neither function has an array over all vertices, so many small subgraphs can be found side by side.

#include "graph/subgraph.hpp"

#include <algorithm>
#include <numeric>

namespace spargo::detail {

std::vector<index_t> with_overlap(const GraphView& graph, index_t first, index_t end, int layers) {
  std::vector<index_t> vertices(end - first);
  std::iota(vertices.begin(), vertices.end(), first);
  std::vector<index_t> frontier = vertices;
  for (int layer = 0; layer < layers && !frontier.empty(); ++layer) {
    std::vector<index_t> reached;
    for (const index_t vertex : frontier)
      for (const index_t neighbour : graph.neighbours(vertex))
        if (neighbour < first || neighbour >= end) reached.push_back(neighbour);
    std::ranges::sort(reached);
    reached.erase(std::unique(reached.begin(), reached.end()), reached.end());

    frontier.clear();
    std::ranges::set_difference(reached, vertices, std::back_inserter(frontier));
    const auto added = vertices.insert(vertices.end(), frontier.begin(), frontier.end());
    std::inplace_merge(vertices.begin(), added, vertices.end());
  }
  return vertices;
}

Subgraph induced_subgraph(const GraphView& graph, std::span<const index_t> vertices) {
  Subgraph result;
  for (const index_t vertex : vertices) {
    auto found = vertices.begin();
    for (offset_t k = graph.start[vertex]; k < graph.start[vertex + 1]; ++k) {
      found = std::lower_bound(found, vertices.end(), graph.target[k]);
      if (found == vertices.end()) break;
      if (*found != graph.target[k]) continue;
      result.graph.target.push_back(static_cast<index_t>(found - vertices.begin()));
      result.edge.push_back(k);
    }
    result.graph.start.push_back(std::ssize(result.edge));
  }
  return result;
}

}  // namespace spargo::detail
