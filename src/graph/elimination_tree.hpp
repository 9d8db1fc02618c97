#pragma once

// The symbolic Cholesky factorisation of a symmetric graph with loops, whose vertex order[k] is eliminated
// k-th. The results are by k.

#include "graph/graph.hpp"

namespace spargo::detail {

/// The parent of each column. That of a root is the number of columns.
std::vector<index_t> elimination_tree(const GraphView& graph, std::span<const index_t> order);

/// The nodes of such a tree, each after all of its descendants, which lie together.
std::vector<index_t> postorder(std::span<const index_t> parent);

/// The nonzeros in each column of the factor, without forming it (Gilbert, Ng and Peyton, 1994).
std::vector<offset_t> column_counts(const GraphView& graph, std::span<const index_t> order);

}  // namespace spargo::detail
