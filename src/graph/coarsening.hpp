#pragma once

#include "graph/weighted_graph.hpp"

namespace spargo::detail {

/// An edge between aggregates, which stands for `count` edges of the original.
struct CountedEdge {
  index_t target, count;
};
using CountedGraph = BasicWeightedGraph<CountedEdge>;

struct Contraction {
  CountedGraph graph;
  HostVector<index_t> aggregate_of;  ///< For each vertex of the finer graph.
};

/// One level of heavy-edge matching.
Contraction contracted_by_matching(TaskTeam& team, const CountedGraph& graph);

/// Aggregates of vertices within ever larger aggregates, in a numbering that makes each a run. A subgraph
/// that keeps its vertices in order inherits them, so a graph is matched only once however often it is cut.
struct Nesting {
  HostVector<index_t> order;  ///< The vertex that comes k-th.
  /// The k-th vertex begins an aggregate on levels 1 to depth[k], and on the others shares that of the vertex
  /// before it.
  HostVector<std::uint8_t> depth;
};

/// By repeated heavy-edge matching (Karypis and Kumar, 1998). Call it within a task.
Nesting nested_aggregates(TaskTeam& team, const WeightedGraph& graph);
Nesting nested_aggregates(TaskTeam& team, const CountedGraph& graph);

/// A graph whose vertices are runs of those of a finer one.
struct CoarseGraph {
  WeightedGraph graph;
  HostVector<std::uint8_t> depth;
  HostVector<index_t> first_member;  ///< With the end of the last run too.
};

/// For a graph in the order of its nesting: the finest level that has at most that many aggregates.
CoarseGraph coarsened(TaskTeam& team, const WeightedGraph& graph, std::span<const std::uint8_t> depth,
                      index_t most_vertices);

}  // namespace spargo::detail
