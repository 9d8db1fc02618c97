#pragma once

#include "graph/weighted_graph.hpp"

namespace spargo::detail {

/// The symbolic Cholesky factorisation of a graph. Its nodes are in postorder: each comes after all of its
/// descendants, which lie together. That causes the same fill as the order that it was made from.
struct EliminationTree {
  HostVector<index_t> vertex;
  HostVector<index_t> parent;  ///< -1 for a root.
  HostVector<index_t> count;   ///< The nonzeros in the first of the factor's columns for that vertex.
  double nonzeros = 0;         ///< Of the factor.
  double multiplications = 0;  ///< For the Cholesky factor. LU takes twice as many.
};

/// Where vertex order[k] is eliminated k-th. Call it within a task. `domains` are ascending runs of that
/// order, if any are known, that have no edge to an earlier vertex outside of them.
EliminationTree elimination_tree(TaskTeam& team, const WeightedGraph& graph, std::span<const index_t> order,
                                 std::span<const VertexRun> domains = {});

/// Each node's place in a postorder of a forest whose parents have higher numbers than their children.
HostVector<index_t> places_in_postorder(std::span<const index_t> parent);

}  // namespace spargo::detail
