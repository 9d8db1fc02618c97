#include "graph/weighted_graph.hpp"

namespace spargo::detail {

WeightedGraph subgraph_of(TaskTeam& team, const WeightedGraph& graph, std::span<const index_t> kept,
                          std::span<const index_t> new_number) {
  WeightedGraph part;
  part.weight.resize(kept.size());
  for_each_vertex(team, static_cast<index_t>(kept.size()),
                  [&](index_t k) { part.weight[k] = graph.weight[kept[k]]; });
  offset_t edges = graph.edges();
  if (std::ssize(kept) < graph.vertices()) {
    edges = 0;
    for (const index_t v : kept) edges += graph.degree(v);
  }
  const auto write = [&](index_t k, index_t* out) {
    for (const index_t neighbour : graph.neighbours(kept[k])) {
      *out = new_number[neighbour];
      out += *out >= 0;
    }
    return out;
  };
  fill_lists(
      team, part, edges, [&](index_t k) { return graph.degree(kept[k]); }, [&] { return write; });
  return part;
}

}  // namespace spargo::detail
