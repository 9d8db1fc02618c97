#include "graph/fill_ordering.hpp"

#include "graph/compression.hpp"
#include "graph/minimum_degree.hpp"
#include "graph/nested_dissection.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

/// Dense rows would make minimum degree quadratic and hide all separators, and they belong last anyway.
offset_t largest_sparse_degree(const WeightedGraph& graph) {
  const auto dense = static_cast<offset_t>(std::max(10 * std::sqrt(graph.vertices()), 40.0));
  // A few hubs, such as a circuit's supply rails, are set aside from a lower degree on.
  constexpr int most_hubs = 64;
  const offset_t hub = std::max<offset_t>(100, 30 * graph.edges() / std::max(graph.vertices(), 1));
  offset_t hubs = 0;
  for (index_t v = 0; v < graph.vertices(); ++v) hubs += graph.degree(v) > hub;
  return hubs <= most_hubs ? std::min(hub, dense) : dense;
}

/// Orders a compressed graph in one way or another.
class Orderer {
 public:
  Orderer(TaskTeam& team, const WeightedGraph& graph) : team_(team), graph_(graph) {
    const offset_t largest_degree = largest_sparse_degree(graph);
    for (index_t v = 0; v < graph.vertices(); ++v)
      if (graph.degree(v) > largest_degree) dense_.push_back(v);
    if (dense_.empty()) return;
    HostVector<index_t> new_number(graph.vertices(), -1);
    for (index_t v = 0; v < graph.vertices(); ++v) {
      if (graph.degree(v) > largest_degree) continue;
      new_number[v] = static_cast<index_t>(sparse_.size());
      sparse_.push_back(v);
    }
    team.run([&](int) { without_dense_ = subgraph_of(team, graph, sparse_, new_number); });
  }

  FillOrdering by_minimum_degree() {
    return completed(approximate_minimum_degree(sparse_part(), sparse_part().vertices()), Ordering::amd);
  }

  FillOrdering by_nested_dissection() {
    Dissection dissection = nested_dissection(team_, sparse_part());
    top_separator_weight_ = dissection.top_separator_weight;
    return completed(std::move(dissection.order), Ordering::nd, dissection.domains);
  }

  /// Minimum degree is the quicker on a small graph, and the better on one like a tree or with no small
  /// separators. Where the first choice leaves a doubt that is worth its time, both are tried.
  FillOrdering by_either(bool wants_short_tree) {
    const double vertices = sparse_part().vertices();
    const auto edges = static_cast<double>(sparse_part().edges());
    const double multiplications_worth_dissection = 1500 * (edges + 6 * vertices);
    index_t in_chains = 0;
    for (index_t v = 0; v < sparse_part().vertices(); ++v) in_chains += sparse_part().degree(v) <= 2;
    if (!wants_short_tree && (vertices < 15000 || in_chains > vertices / 20)) {
      FillOrdering first = by_minimum_degree();
      if (first.multiplications < multiplications_worth_dissection) return first;
      return cheaper(std::move(first), by_nested_dissection());
    }
    FillOrdering first = by_nested_dissection();
    const double separator_of_a_cube = std::pow(sparse_part().total_weight(), 2.0 / 3);
    const bool is_like_a_mesh = top_separator_weight_ < 5 * separator_of_a_cube;
    if (is_like_a_mesh || first.multiplications < multiplications_worth_dissection) return first;
    return cheaper(std::move(first), by_minimum_degree());
  }

 private:
  const WeightedGraph& sparse_part() const { return dense_.empty() ? graph_ : without_dense_; }

  static FillOrdering cheaper(FillOrdering a, FillOrdering b) {
    return std::move(b.multiplications < a.multiplications ? b : a);
  }

  FillOrdering completed(HostVector<index_t> order, Ordering method,
                         std::span<const VertexRun> domains = {}) {
    if (!dense_.empty()) {
      for (index_t& v : order) v = sparse_[v];
      order.insert(order.end(), dense_.begin(), dense_.end());
    }
    FillOrdering found;
    team_.run([&](int) { found = {elimination_tree(team_, graph_, order, domains), method}; });
    return found;
  }

  TaskTeam& team_;
  const WeightedGraph& graph_;
  HostVector<index_t> sparse_, dense_;
  WeightedGraph without_dense_;
  index_t top_separator_weight_ = 0;
};

/// From the vertices of the compressed graph to the rows. Those of one vertex become a chain.
FillOrdering for_rows(const FillOrdering& ordering, const CompressedGraph& compression) {
  const index_t vertices = compression.graph.vertices();
  const auto rows = static_cast<index_t>(compression.vertex_of.size());
  FillOrdering expanded{{HostVector<index_t>(rows), HostVector<index_t>(rows), HostVector<index_t>(rows),
                         ordering.nonzeros, ordering.multiplications},
                        ordering.method};
  HostVector<index_t> first(vertices + 1, 0), next_of_vertex(vertices);
  for (index_t k = 0; k < vertices; ++k) {
    next_of_vertex[ordering.vertex[k]] = first[k];
    first[k + 1] = first[k] + compression.graph.weight[ordering.vertex[k]];
  }
  for (index_t row = 0; row < rows; ++row)
    expanded.vertex[next_of_vertex[compression.vertex_of[row]]++] = row;
  for (index_t k = 0; k < vertices; ++k) {
    for (index_t j = first[k]; j < first[k + 1]; ++j) {
      expanded.parent[j] = j + 1;
      expanded.count[j] = ordering.count[k] - (j - first[k]);
    }
    expanded.parent[first[k + 1] - 1] = ordering.parent[k] < 0 ? -1 : first[ordering.parent[k]];
  }
  return expanded;
}

FillOrdering in_given_order(TaskTeam& team, const GraphView& pattern, std::span<const index_t> order) {
  FillOrdering found;
  team.run([&](int) {
    WeightedGraph graph{.weight = HostVector<index_t>(pattern.vertices(), 1)};
    const auto write = [&](index_t v, index_t* out) {
      return std::ranges::remove_copy(pattern.neighbours(v), out, v).out;
    };
    const auto degree = [&](index_t v) { return std::ssize(pattern.neighbours(v)); };
    fill_lists(team, graph, pattern.edges(), degree, [&] { return write; });
    found = {elimination_tree(team, graph, order), Ordering::natural};
  });
  return found;
}

/// Whether the rows as they come cause next to no fill, as in a narrow band. All fill lies in the envelope.
bool has_full_envelope(const GraphView& pattern) {
  offset_t envelope = 0;
  for (index_t i = 0; i < pattern.vertices(); ++i)
    if (!pattern.neighbours(i).empty()) envelope += std::max(i - pattern.neighbours(i).front(), 0);
  return 2 * envelope + pattern.vertices() <= pattern.edges() + pattern.edges() / 8;
}

FillOrdering order_symmetric(const GraphView& pattern, const OrderingRequest& request,
                             const std::function<void()>& heartbeat) {
  const index_t rows = pattern.vertices();
  TaskTeam team(threads_for(pattern.edges() / 12), heartbeat);

  if (!request.given_order.empty()) return in_given_order(team, pattern, request.given_order);
  const bool is_automatic = request.method == Ordering::automatic;
  if (request.method == Ordering::natural ||
      (is_automatic && !request.wants_short_tree && has_full_envelope(pattern)))
    return in_given_order(team, pattern, identity_permutation(rows));

  CompressedGraph compression;
  team.run([&](int) { compression = compressed(team, pattern); });
  Orderer orderer(team, compression.graph);
  FillOrdering found = is_automatic                      ? orderer.by_either(request.wants_short_tree)
                       : request.method == Ordering::amd ? orderer.by_minimum_degree()
                                                         : orderer.by_nested_dissection();
  if (compression.graph.vertices() == rows) return found;
  return for_rows(found, compression);
}

}  // namespace

FillOrdering find_fill_ordering(const GraphView& pattern, const OrderingRequest& request,
                                const std::function<void()>& heartbeat) {
  if (!request.column_of_row.empty() || !is_symmetric(pattern))
    return order_symmetric(symmetrised(pattern, request.column_of_row).view(), request, heartbeat);
  FillOrdering found = order_symmetric(pattern, request, heartbeat);
  found.has_symmetric_pattern = true;
  return found;
}

std::shared_ptr<const FillOrdering> FillOrderings::of(const GraphView& pattern,
                                                      const OrderingRequest& request,
                                                      const std::function<void()>& heartbeat) const {
  const auto find_known = [&]() -> std::shared_ptr<const FillOrdering> {
    const UpdateLock lock(mutex_);
    for (const Known& known : known_)
      if (known.request == request) return known.ordering;
    return nullptr;
  };
  if (auto known = find_known()) return known;

  Known found{request, std::make_shared<const FillOrdering>(find_fill_ordering(pattern, request, heartbeat))};
  Known oldest;  // It gives its memory back to the pool, which has a lock of its own, after this one.
  const UpdateLock lock(mutex_);
  if (known_.size() == 2) {
    oldest = std::move(known_.front());
    known_.erase(known_.begin());
  }
  return known_.emplace_back(std::move(found)).ordering;
}

}  // namespace spargo::detail
