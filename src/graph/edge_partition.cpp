// Recursive multilevel bisection (Karypis and Kumar, 1998), with the moves of Fiduccia and Mattheyses (1982).

#include "graph/edge_partition.hpp"

#include "graph/graph.hpp"
#include "graph/hash.hpp"

#include <array>
#include <optional>
#include <queue>

namespace spargo::detail {
namespace {

using Sides = std::vector<int>;

/// The weight that side 0 should have, and how far it may be from that.
struct Balance {
  offset_t target, slack;
};

/// A bisection while its vertices move.
class EdgeBisection {
 public:
  EdgeBisection(const CountedGraph& graph, Sides side, Balance balance)
      : graph_(graph),
        side_(std::move(side)),
        balance_(balance),
        gain_(side_.size()),
        is_locked_(side_.size()) {
    balance_.slack = std::max<offset_t>(balance.slack, std::ranges::max(graph.weight) / 2);
    for (index_t v = 0; v < graph.vertices(); ++v) {
      if (side_[v] == 0) weight_ += graph.weight[v];
      for (const auto [u, count] : graph.neighbours(v)) {
        gain_[v] += side_[u] != side_[v] ? count : -count;
        if (side_[u] < side_[v]) cut_ += count;
      }
    }
    constexpr int most_passes = 8;
    for (int pass = 0; pass < most_passes && improve(); ++pass) {
    }
  }

  /// Lower is better, and balance comes first.
  std::pair<offset_t, offset_t> score() const {
    return {std::max<offset_t>(std::abs(weight_ - balance_.target) - balance_.slack, 0), cut_};
  }
  const Sides& sides() const { return side_; }

 private:
  using Candidates = std::priority_queue<std::pair<offset_t, index_t>>;

  /// Moves each vertex at most once, and goes back to the best point on the way.
  bool improve() {
    const std::size_t patience = std::clamp(graph_.vertices() / 20, 20, 150);
    candidates_ = {};
    std::ranges::fill(is_locked_, 0);
    unmoved_ = {};
    for (index_t v = 0; v < graph_.vertices(); ++v)
      if (std::ranges::any_of(graph_.neighbours(v),
                              [&](CountedEdge edge) { return side_[edge.target] != side_[v]; }))
        candidates_[side_[v]].emplace(gain_[v], v);

    std::vector<index_t> since_best;
    const auto before = score();
    auto best = before;
    for (index_t v = 0; since_best.size() < patience && (v = next_vertex()) >= 0;) {
      is_locked_[v] = 1;
      flip(v);
      for (const CountedEdge edge : graph_.neighbours(v))
        if (!is_locked_[edge.target])
          candidates_[side_[edge.target]].emplace(gain_[edge.target], edge.target);
      since_best.push_back(v);
      if (score() >= best) continue;
      best = score();
      since_best.clear();
    }
    for (const index_t v : since_best) flip(v);
    return best < before;
  }

  /// The best on the heavier side; or any there, where the sides do not touch and are not balanced yet.
  index_t next_vertex() {
    const int from = weight_ > balance_.target ? 0 : 1;
    for (Candidates& queue = candidates_[from]; !queue.empty(); queue.pop())
      if (const auto [gain, v] = queue.top(); !is_locked_[v] && gain == gain_[v]) return v;
    for (index_t& v = unmoved_[from]; score().first > 0 && v < graph_.vertices(); ++v)
      if (!is_locked_[v] && side_[v] == from) return v;
    return -1;
  }

  void flip(index_t v) {
    side_[v] = 1 - side_[v];
    weight_ += side_[v] == 0 ? graph_.weight[v] : -graph_.weight[v];
    cut_ -= std::exchange(gain_[v], -gain_[v]);
    for (const auto [u, count] : graph_.neighbours(v))
      gain_[u] += (side_[u] == side_[v] ? -2 : 2) * offset_t{count};
  }

  const CountedGraph& graph_;
  Sides side_;
  Balance balance_;
  std::vector<offset_t> gain_;
  std::vector<char> is_locked_;
  std::array<Candidates, 2> candidates_;
  std::array<index_t, 2> unmoved_ = {};
  offset_t weight_ = 0, cut_ = 0;
};

/// The best of some regions that grow from one vertex each.
Sides grown_sides(const CountedGraph& graph, Balance balance, std::uint64_t seed) {
  constexpr int tries = 6;
  std::optional<EdgeBisection> best;
  for (int k = 0; k < tries; ++k) {
    Sides side(graph.vertices(), 1);
    side[scrambled(seed + k) % side.size()] = 0;
    EdgeBisection grown(graph, std::move(side), balance);
    if (!best || grown.score() < best->score()) best.emplace(std::move(grown));
  }
  return best->sides();
}

Sides multilevel_sides(TaskTeam& team, const CountedGraph& graph, Balance balance, std::uint64_t seed) {
  constexpr index_t coarsest = 80;
  if (graph.vertices() <= coarsest) return grown_sides(graph, balance, seed);
  const Contraction coarse = contracted_by_matching(team, graph);
  const Sides of_aggregate = multilevel_sides(team, coarse.graph, balance, seed);
  Sides side(graph.vertices());
  std::ranges::transform(coarse.aggregate_of, side.begin(),
                         [&](index_t aggregate) { return of_aggregate[aggregate]; });
  return EdgeBisection(graph, std::move(side), balance).sides();
}

class RecursiveBisection {
 public:
  RecursiveBisection(const CountedGraph& graph, std::uint64_t seed)
      : graph_(graph), seed_(scrambled(seed)), part_(graph.vertices()), place_(graph.vertices(), -1) {}

  std::vector<int> run(int parts) {
    // Matching goes in the order of the vertices, so each seed gives other aggregates.
    std::vector<index_t> all = identity_permutation(graph_.vertices());
    std::ranges::sort(all, {}, [&](index_t v) { return scrambled(seed_ + v); });
    divide(all, 0, parts);
    return std::move(part_);
  }

 private:
  void divide(const std::vector<index_t>& vertices, int first_part, int parts) {
    if (parts == 1 || vertices.size() <= 1) {
      for (const index_t v : vertices) part_[v] = first_part;
      return;
    }
    const CountedGraph graph = subgraph(vertices);
    const offset_t total = graph.total_weight();
    const Sides side =
        multilevel_sides(team_, graph, {total * (parts / 2) / parts, total / 400}, seed_ + first_part);
    std::array<std::vector<index_t>, 2> halves;
    for (std::size_t k = 0; k < vertices.size(); ++k) halves[side[k]].push_back(vertices[k]);
    divide(halves[0], first_part, parts / 2);
    divide(halves[1], first_part + parts / 2, parts - parts / 2);
  }

  CountedGraph subgraph(const std::vector<index_t>& vertices) {
    CountedGraph graph;
    for (index_t k = 0; k < std::ssize(vertices); ++k) place_[vertices[k]] = k;
    for (const index_t v : vertices) {
      for (const auto [u, count] : graph_.neighbours(v))
        if (place_[u] >= 0) graph.target.push_back({place_[u], count});
      graph.start.push_back(std::ssize(graph.target));
      graph.weight.push_back(graph_.weight[v]);
    }
    for (const index_t v : vertices) place_[v] = -1;
    return graph;
  }

  const CountedGraph& graph_;
  std::uint64_t seed_;
  std::vector<int> part_;
  std::vector<index_t> place_;
  TaskTeam team_{1};
};

}  // namespace

std::vector<int> partitioned(const CountedGraph& graph, int parts, std::uint64_t seed) {
  return RecursiveBisection(graph, seed).run(parts);
}

offset_t edges_cut(const CountedGraph& graph, std::span<const int> part) {
  offset_t cut = 0;
  for (index_t v = 0; v < graph.vertices(); ++v)
    for (const auto [u, count] : graph.neighbours(v)) cut += part[u] != part[v] ? count : 0;
  return cut;
}

}  // namespace spargo::detail
