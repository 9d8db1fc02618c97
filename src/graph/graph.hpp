#pragma once

#include "core/types.hpp"

#include <span>
#include <vector>

namespace spargo::detail {

/// Adjacency lists on the host, as in CSR: the edges of vertex v are those from start[v] up to start[v + 1].
/// The pattern of a square matrix has an edge from i to j for each nonzero (i, j). It owns nothing.
struct GraphView {
  std::span<const offset_t> start;
  std::span<const index_t> target;

  index_t vertices() const { return static_cast<index_t>(start.size() - 1); }
  offset_t edges() const { return start.back(); }
  /// In ascending order.
  std::span<const index_t> neighbours(index_t vertex) const {
    return target.subspan(start[vertex], start[vertex + 1] - start[vertex]);
  }
};

/// The same with memory of its own.
struct Graph {
  std::vector<offset_t> start = {0};
  std::vector<index_t> target = {};

  GraphView view() const { return {start, target}; }
};

std::vector<index_t> identity_permutation(index_t size);
std::vector<index_t> inverse_permutation(std::span<const index_t> permutation);

/// The pattern of B + Bᵀ, where column i of B is column_of_row[i] of the given pattern; with none, column i.
Graph symmetrised(const GraphView& graph, std::span<const index_t> column_of_row);

}  // namespace spargo::detail
