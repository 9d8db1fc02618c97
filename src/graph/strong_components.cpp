#include "graph/strong_components.hpp"

#include <algorithm>

namespace spargo::detail {

std::vector<index_t> strong_components(const GraphView& graph, std::span<const index_t> vertex_of) {
  constexpr index_t unseen = -1, finished = largest_index;
  struct Visit {
    index_t vertex;
    index_t number;  ///< Its place among the open vertices.
    offset_t next_edge;
  };
  std::vector<index_t> component(graph.vertices()), open;
  std::vector<index_t> lowest(graph.vertices(), unseen);  // The earliest open vertex that it reaches.
  std::vector<Visit> path;
  const auto enter = [&](index_t v) {
    lowest[v] = static_cast<index_t>(open.size());
    path.push_back({v, lowest[v], graph.start[v]});
    open.push_back(v);
  };

  index_t components = 0;
  for (index_t root = 0; root < graph.vertices(); ++root) {
    if (lowest[root] == unseen) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_edge < graph.start[visit.vertex + 1]) {
        const index_t next = vertex_of[graph.target[visit.next_edge]];
        if (lowest[next] == unseen) {
          enter(next);  // The edge is looked at again on the way back.
        } else {
          lowest[visit.vertex] = std::min(lowest[visit.vertex], lowest[next]);
          ++visit.next_edge;
        }
        continue;
      }
      if (lowest[visit.vertex] == visit.number) {
        for (; std::ssize(open) > visit.number; open.pop_back()) {
          component[open.back()] = components;
          lowest[open.back()] = finished;
        }
        ++components;
      }
      path.pop_back();
    }
  }
  return component;
}

}  // namespace spargo::detail
