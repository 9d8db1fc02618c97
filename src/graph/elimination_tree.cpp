#include "graph/elimination_tree.hpp"

#include <utility>

namespace spargo::detail {
namespace {

/// The subtrees that have been joined so far, as disjoint sets with path halving.
class Subtrees {
 public:
  explicit Subtrees(index_t nodes) : ancestor_(nodes) { std::iota(ancestor_.begin(), ancestor_.end(), 0); }

  void attach(index_t root, index_t parent) { ancestor_[root] = parent; }

  index_t root_of(index_t node) {
    while (ancestor_[node] != node) {
      ancestor_[node] = ancestor_[ancestor_[node]];
      node = ancestor_[node];
    }
    return node;
  }

 private:
  HostVector<index_t> ancestor_;
};

/// The graph by the places of its vertices in the order, with only the edges that `keeps`.
template <class Keeps>
WeightedGraph triangle_of(TaskTeam& team, const WeightedGraph& graph, std::span<const index_t> order,
                          const Keeps& keeps) {
  HostVector<index_t> position(graph.vertices());
  WeightedGraph triangle{.weight = HostVector<index_t>(graph.vertices())};
  for_each_vertex(team, graph.vertices(), [&](index_t k) {
    position[order[k]] = k;
    triangle.weight[k] = graph.weight[order[k]];
  });
  const auto write = [&](index_t k, index_t* out) {
    for (const index_t neighbour : graph.neighbours(order[k])) {
      *out = position[neighbour];
      out += keeps(k, *out);
    }
    return out;
  };
  fill_lists(
      team, triangle, graph.edges(), [&](index_t k) { return graph.degree(order[k]); },
      [&] { return write; });
  return triangle;
}

/// Liu's algorithm, from the edges to earlier vertices.
HostVector<index_t> parents_in(TaskTeam& team, const WeightedGraph& earlier,
                               std::span<const VertexRun> domains) {
  HostVector<index_t> parent(earlier.vertices(), -1);
  Subtrees subtrees(earlier.vertices());
  const auto link = [&](index_t first, index_t end) {
    for (index_t i = first; i < end; ++i) {
      for (const index_t j : earlier.neighbours(i)) {
        const index_t root = subtrees.root_of(j);
        if (root == i) continue;
        parent[root] = i;
        subtrees.attach(root, i);
      }
    }
  };
  team.for_each(std::ssize(domains), [&](offset_t k) { link(domains[k].first, domains[k].end); });
  index_t next = 0;
  for (const VertexRun& domain : domains) link(std::exchange(next, domain.end), domain.first);
  link(next, earlier.vertices());
  return parent;
}

/// Disjoint subtrees of a forest in postorder, each large enough to be worth a thread.
std::vector<VertexRun> subtrees_for_threads(std::span<const index_t> parent, int threads) {
  if (threads == 1) return {};
  const auto n = static_cast<index_t>(parent.size());
  HostVector<index_t> size(n, 1);
  for (index_t j = 0; j < n; ++j)
    if (parent[j] >= 0) size[parent[j]] += size[j];
  const index_t largest = n / (3 * threads);
  std::vector<VertexRun> runs;
  for (index_t j = n - 1; j >= 0; j -= size[j] <= largest ? size[j] : 1)
    if (size[j] <= largest && size[j] > largest / 16) runs.push_back({j + 1 - size[j], j + 1});
  std::ranges::reverse(runs);
  return runs;
}

// Row i of the factor is the union of the paths from its nonzeros up the elimination tree to i. So each
// nonzero adds the row's weight where its path starts, and takes that back where the path meets that of the
// nonzero before it in postorder. A column's count is then the sum over its subtree (Gilbert, Ng and Peyton,
// 1994). Subtrees are counted side by side. To the nodes above, each is then one leaf with the rows that it
// met.
class ColumnCounter {
 public:
  ColumnCounter(const WeightedGraph& later, std::span<const index_t> parent)
      : later_(later), parent_(parent), sum_(later.vertices(), 0), finished_(later.vertices()) {}

  HostVector<index_t> run(TaskTeam& team) {
    const index_t n = later_.vertices();
    const std::vector<VertexRun> runs = subtrees_for_threads(parent_, team.threads());
    std::vector<std::vector<index_t>> rows_beyond(runs.size());
    std::atomic<std::size_t> next_run = 0;
    team.for_each(runs.empty() ? 0 : team.threads(), [&](offset_t) {
      HostVector<index_t> previous_in_row(n, -1);
      for (std::size_t k = next_run++; k < runs.size(); k = next_run++)
        rows_beyond[k] = count_subtree(runs[k], previous_in_row);
    });

    HostVector<index_t> previous_in_row(n, -1);
    std::size_t k = 0;
    for (index_t j = 0; j < n; ++j) {
      if (k < runs.size() && runs[k].first == j) {
        j = runs[k].end - 1;
        for (const index_t i : rows_beyond[k++]) take_back(i, std::exchange(previous_in_row[i], j));
      } else {
        add_paths(j, previous_in_row, 0, [](index_t) {});
      }
      pass_up(j);
    }
    return {sum_.begin(), sum_.end()};
  }

 private:
  void take_back(index_t row, index_t previous) {
    if (previous >= 0) sum_[finished_.root_of(previous)] -= later_.weight[row];
  }

  /// Nonzeros in the columns before `first` are ignored. It calls on_new_row(i) for a row that has no others.
  template <class OnNewRow>
  void add_paths(index_t j, HostVector<index_t>& previous_in_row, index_t first, const OnNewRow& on_new_row) {
    if (previous_in_row[j] < first) sum_[j] += later_.weight[j];  // The row has only its diagonal.
    for (const index_t i : later_.neighbours(j)) {
      sum_[j] += later_.weight[i];
      const index_t previous = std::exchange(previous_in_row[i], j);
      previous < first ? on_new_row(i) : take_back(i, previous);
    }
  }

  void pass_up(index_t j) {
    if (parent_[j] < 0) return;
    sum_[parent_[j]] += sum_[j] - later_.weight[j];  // The paths of row j end here.
    finished_.attach(j, parent_[j]);
  }

  std::vector<index_t> count_subtree(VertexRun run, HostVector<index_t>& previous_in_row) {
    std::vector<index_t> rows_beyond;
    for (index_t j = run.first; j < run.end; ++j) {
      add_paths(j, previous_in_row, run.first, [&](index_t i) {
        if (i >= run.end) rows_beyond.push_back(i);
      });
      if (j + 1 < run.end) pass_up(j);
    }
    return rows_beyond;
  }

  const WeightedGraph& later_;
  std::span<const index_t> parent_;
  HostVector<offset_t> sum_;
  Subtrees finished_;
};

double sum_of_squares_to(double last) { return last * (last + 1) * (2 * last + 1) / 6; }

}  // namespace

HostVector<index_t> places_in_postorder(std::span<const index_t> parent) {
  const auto n = static_cast<index_t>(parent.size());
  HostVector<index_t> size(n, 1);
  for (index_t j = 0; j < n; ++j)
    if (parent[j] >= 0) size[parent[j]] += size[j];

  // A parent gets its range of places before its children, which fill that from its end.
  HostVector<index_t> place(n), end_for_children(n);
  index_t end_for_roots = n;
  for (index_t j = n - 1; j >= 0; --j) {
    index_t& end = parent[j] < 0 ? end_for_roots : end_for_children[parent[j]];
    place[j] = end_for_children[j] = end - 1;
    end -= size[j];
  }
  return place;
}

EliminationTree elimination_tree(TaskTeam& team, const WeightedGraph& graph, std::span<const index_t> order,
                                 std::span<const VertexRun> domains) {
  const index_t n = graph.vertices();
  const HostVector<index_t> parent =
      parents_in(team, triangle_of(team, graph, order, std::greater()), domains);
  const HostVector<index_t> place = places_in_postorder(parent);
  EliminationTree tree{HostVector<index_t>(n), HostVector<index_t>(n), {}};
  for_each_vertex(team, n, [&](index_t k) {
    tree.vertex[place[k]] = order[k];
    tree.parent[place[k]] = parent[k] < 0 ? -1 : place[parent[k]];
  });
  const WeightedGraph later = triangle_of(team, graph, tree.vertex, std::less());
  tree.count = ColumnCounter(later, tree.parent).run(team);
  for (index_t j = 0; j < n; ++j) {
    const double count = tree.count[j], columns = later.weight[j];
    tree.nonzeros += columns * (count - (columns - 1) / 2);
    tree.multiplications +=
        (columns == 1 ? count * count : sum_of_squares_to(count) - sum_of_squares_to(count - columns)) / 2;
  }
  return tree;
}

}  // namespace spargo::detail
