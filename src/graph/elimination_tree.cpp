#include "graph/elimination_tree.hpp"

#include <utility>

namespace spargo::detail {
namespace {

/// The subtrees that have been joined so far, as disjoint sets with path halving.
class Subtrees {
 public:
  explicit Subtrees(index_t nodes) : ancestor_(identity_permutation(nodes)) {}

  void attach(index_t root, index_t parent) { ancestor_[root] = parent; }

  index_t root_of(index_t node) {
    while (ancestor_[node] != node) {
      ancestor_[node] = ancestor_[ancestor_[node]];
      node = ancestor_[node];
    }
    return node;
  }

 private:
  std::vector<index_t> ancestor_;
};

}  // namespace

std::vector<index_t> elimination_tree(const GraphView& graph, std::span<const index_t> order) {
  const index_t n = graph.vertices();
  const std::vector<index_t> position = inverse_permutation(order);
  std::vector<index_t> parent(n, n);
  Subtrees subtrees(n);
  for (index_t i = 0; i < n; ++i) {
    for (const index_t neighbour : graph.neighbours(order[i])) {
      const index_t root = subtrees.root_of(position[neighbour]);
      if (root >= i) continue;
      parent[root] = i;
      subtrees.attach(root, i);
    }
  }
  return parent;
}

std::vector<index_t> postorder(std::span<const index_t> parent) {
  const auto n = static_cast<index_t>(parent.size());
  std::vector<index_t> size(n + 1, 1);
  for (index_t j = 0; j < n; ++j) size[parent[j]] += size[j];

  // A parent has a higher number than its children, so it gets its range of positions before they do.
  std::vector<index_t> next_position(n + 1), nodes(n);
  for (index_t j = n - 1; j >= 0; --j) {
    next_position[j] = next_position[parent[j]];
    next_position[parent[j]] += size[j];
    nodes[next_position[j] + size[j] - 1] = j;
  }
  return nodes;
}

// Row i of the factor is the union of the paths from its nonzeros up the elimination tree to i. So each
// nonzero adds 1 where its path starts, and takes that back where the path meets that of the nonzero before
// it in postorder. A column's count is then the sum over its subtree.
std::vector<offset_t> column_counts(const GraphView& graph, std::span<const index_t> order) {
  const index_t n = graph.vertices();
  const std::vector<index_t> position = inverse_permutation(order);
  const std::vector<index_t> parent = elimination_tree(graph, order);
  std::vector<index_t> previous_in_row(n, -1);
  std::vector<offset_t> count(n + 1);
  Subtrees finished(n + 1);
  for (const index_t j : postorder(parent)) {
    for (const index_t neighbour : graph.neighbours(order[j])) {
      const index_t i = position[neighbour];
      if (i < j) continue;
      ++count[j];
      const index_t previous = std::exchange(previous_in_row[i], j);
      if (previous >= 0) --count[finished.root_of(previous)];
    }
    --count[parent[j]];  // The paths of row j end here.
    finished.attach(j, parent[j]);
  }
  for (index_t j = 0; j < n; ++j) count[parent[j]] += count[j];
  count.pop_back();
  return count;
}

}  // namespace spargo::detail
