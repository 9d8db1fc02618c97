#pragma once

#include "core/task_team.hpp"
#include "device/host_vector.hpp"

#include <numeric>

namespace spargo::detail {

/// An undirected graph with no loops, whose lists are in no order. A vertex stands for `weight` rows.
template <class Edge>
struct BasicWeightedGraph {
  HostVector<offset_t> start = {0};
  HostVector<Edge> target = {};
  HostVector<index_t> weight = {};

  index_t vertices() const { return static_cast<index_t>(start.size() - 1); }
  offset_t edges() const { return start.back(); }
  offset_t degree(index_t vertex) const { return start[vertex + 1] - start[vertex]; }
  index_t total_weight() const { return std::accumulate(weight.begin(), weight.end(), 0); }
  std::span<const Edge> neighbours(index_t vertex) const {
    return {target.data() + start[vertex], target.data() + start[vertex + 1]};
  }
};

using WeightedGraph = BasicWeightedGraph<index_t>;

/// Consecutive vertices, or places in an order.
struct VertexRun {
  index_t first, end;
};

/// Fills the lists of a graph that has its weights. most_edges(v) bounds the length of a list, and
/// `edges_bound` the sum of those. Each thread calls make_writer() once, and then writer(v, out), which
/// writes the list of v at `out` and gives its end. It may write one edge past that.
template <class Edge, class MostEdges, class MakeWriter>
void fill_lists(TaskTeam& team, BasicWeightedGraph<Edge>& graph, offset_t edges_bound,
                const MostEdges& most_edges, const MakeWriter& make_writer) {
  const auto vertices = static_cast<index_t>(graph.weight.size());
  graph.start.resize(vertices + 1);
  const auto write = [&](offset_t first, offset_t end, HostVector<Edge>& lists) {
    auto writer = make_writer();
    Edge* out = lists.data();
    for (auto v = static_cast<index_t>(first); v < end; ++v) {
      out = writer(v, out);
      graph.start[v + 1] = out - lists.data();
    }
    lists.resize(out - lists.data());
  };

  constexpr offset_t least_edges_of_part = 1 << 16;
  const int parts = static_cast<int>(std::min<offset_t>(team.threads(), edges_bound / least_edges_of_part));
  if (parts <= 1) {
    graph.target.resize(edges_bound + 1);
    return write(0, vertices, graph.target);
  }
  std::vector<HostVector<Edge>> lists(parts);
  team.for_each(parts, [&](offset_t part) {
    const Share share{static_cast<int>(part), parts};
    const offset_t first = share.begin(vertices), end = share.end(vertices);
    offset_t bound = 1;
    for (offset_t v = first; v < end; ++v) bound += most_edges(static_cast<index_t>(v));
    lists[part].resize(bound);
    write(first, end, lists[part]);
  });
  std::vector<offset_t> place(parts + 1);
  for (int part = 0; part < parts; ++part) place[part + 1] = place[part] + std::ssize(lists[part]);
  graph.target.resize(place.back());
  team.for_each(parts, [&](offset_t part) {
    const Share share{static_cast<int>(part), parts};
    std::ranges::copy(lists[part], graph.target.begin() + place[part]);
    for (offset_t v = share.begin(vertices); v < share.end(vertices); ++v) graph.start[v + 1] += place[part];
  });
}

/// Calls body(v) for each of that many vertices, in runs that idle threads may take.
template <class Body>
void for_each_vertex(TaskTeam& team, index_t vertices, const Body& body) {
  constexpr offset_t run = 4096;
  team.for_each(divide_up(vertices, run), [&](offset_t k) {
    const auto end = static_cast<index_t>(std::min<offset_t>(vertices, (k + 1) * run));
    for (auto v = static_cast<index_t>(k * run); v < end; ++v) body(v);
  });
}

/// The subgraph whose vertex k is kept[k]. new_number is the reverse of that, with -1 for the other vertices
/// that have an edge to those.
WeightedGraph subgraph_of(TaskTeam& team, const WeightedGraph& graph, std::span<const index_t> kept,
                          std::span<const index_t> new_number);

}  // namespace spargo::detail
