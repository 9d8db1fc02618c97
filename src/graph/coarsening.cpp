#include "graph/coarsening.hpp"

#include <array>
#include <utility>

namespace spargo::detail {
namespace {

CountedEdge counted(index_t target) { return {target, 1}; }
CountedEdge counted(CountedEdge edge) { return edge; }

/// The members of aggregate a are member[first[a]] up to member[first[a + 1]].
struct Aggregation {
  HostVector<index_t> aggregate_of, first, member, weight;

  index_t count() const { return static_cast<index_t>(first.size() - 1); }
  std::span<const index_t> members(index_t a) const {
    return {member.data() + first[a], member.data() + first[a + 1]};
  }

  void list_members() {
    first.assign(weight.size() + 1, 0);
    for (const index_t a : aggregate_of) ++first[a];
    std::partial_sum(first.begin(), first.end(), first.begin());
    member.resize(aggregate_of.size());
    for (auto v = static_cast<index_t>(member.size()) - 1; v >= 0; --v) member[--first[aggregate_of[v]]] = v;
  }
};

/// The neighbour with the most edges for its weight, among those that `is_eligible`; or -1.
template <class Edge, class IsEligible>
index_t closest_neighbour(const BasicWeightedGraph<Edge>& graph, index_t v, const IsEligible& is_eligible) {
  index_t best = -1;
  offset_t best_count = 0, best_weight = 1;
  for (const Edge& edge : graph.neighbours(v)) {
    const auto [u, count] = counted(edge);
    if (!is_eligible(u) || count * best_weight <= best_count * graph.weight[u]) continue;
    best = u;
    best_count = count;
    best_weight = graph.weight[u];
    if (std::is_same_v<Edge, index_t> && best_weight <= graph.weight[v]) break;  // All edges are alike.
  }
  return best;
}

template <class Edge>
Aggregation matched(const BasicWeightedGraph<Edge>& graph) {
  const index_t vertices = graph.vertices();
  const offset_t heaviest = 4 * divide_up(graph.total_weight(), vertices);
  Aggregation found;
  HostVector<index_t>& aggregate_of = found.aggregate_of;
  aggregate_of.assign(vertices, -1);
  found.weight.reserve(vertices);
  const auto join = [&](index_t v, index_t aggregate) {
    if (aggregate == std::ssize(found.weight)) found.weight.push_back(0);
    aggregate_of[v] = aggregate;
    found.weight[aggregate] += graph.weight[v];
  };
  const auto next_aggregate = [&] { return static_cast<index_t>(found.weight.size()); };

  // A vertex with no partner waits for another that is next to the same vertex, as the leaves of a star do.
  HostVector<index_t> waiting_beside(vertices + 1, -1);
  for (index_t v = 0; v < vertices; ++v) {
    if (aggregate_of[v] >= 0) continue;
    const offset_t spare = heaviest - graph.weight[v];
    const index_t partner = closest_neighbour(
        graph, v, [&](index_t u) { return aggregate_of[u] < 0 && graph.weight[u] <= spare; });
    if (partner >= 0 || spare <= 0) {
      join(v, next_aggregate());
      if (partner >= 0) join(partner, aggregate_of[v]);
      continue;
    }
    const index_t beside = closest_neighbour(graph, v, [](index_t) { return true; });
    index_t& waiting = waiting_beside[beside + 1];
    if (waiting >= 0) {
      join(v, std::exchange(waiting, -1));
    } else {
      waiting = next_aggregate();
      join(v, waiting);
    }
  }
  found.list_members();
  return found;
}

template <class Edge>
CountedGraph contracted(TaskTeam& team, const BasicWeightedGraph<Edge>& graph, Aggregation& aggregation) {
  CountedGraph coarse{.weight = std::move(aggregation.weight)};
  const auto most_edges = [&](index_t a) {
    offset_t sum = 0;
    for (const index_t v : aggregation.members(a)) sum += graph.degree(v);
    return sum;
  };
  const auto make_writer = [&] {
    return [&, count = HostVector<index_t>(aggregation.count(), 0)](index_t a, CountedEdge* first) mutable {
      CountedEdge* out = first;
      count[a] = 1;
      for (const index_t v : aggregation.members(a)) {
        for (const Edge& edge : graph.neighbours(v)) {
          const index_t b = aggregation.aggregate_of[counted(edge).target];
          out->target = b;
          out += count[b] == 0;
          count[b] = std::min(count[b] + counted(edge).count, 1 << 29);
        }
      }
      for (CountedEdge& edge : std::span(first, out)) edge.count = std::exchange(count[edge.target], 0);
      count[a] = 0;
      return out;
    };
  };
  fill_lists(team, coarse, graph.edges(), most_edges, make_writer);
  return coarse;
}

/// The nesting of a level, from that of the level above it.
Nesting expanded(const Nesting& coarse, const Aggregation& aggregation, std::uint8_t level) {
  Nesting fine{HostVector<index_t>(aggregation.member.size()),
               HostVector<std::uint8_t>(aggregation.member.size(), level)};
  index_t next = 0;
  for (std::size_t k = 0; k < coarse.order.size(); ++k) {
    fine.depth[next] = coarse.depth[k];
    for (const index_t v : aggregation.members(coarse.order[k])) fine.order[next++] = v;
  }
  return fine;
}

constexpr std::size_t most_levels = 100;

template <class Edge>
Nesting nesting_from(TaskTeam& team, const BasicWeightedGraph<Edge>& graph, std::uint8_t level) {
  if (graph.vertices() <= 8 || level == most_levels) {
    Nesting flat{HostVector<index_t>(graph.vertices()), HostVector<std::uint8_t>(graph.vertices(), level)};
    std::iota(flat.order.begin(), flat.order.end(), 0);
    return flat;
  }
  Aggregation aggregation = matched(graph);
  const Nesting coarse = nesting_from(team, contracted(team, graph, aggregation), level + 1);
  return expanded(coarse, aggregation, level);
}

int level_with_at_most(index_t aggregates, std::span<const std::uint8_t> depth) {
  std::array<index_t, most_levels + 1> ending{};
  for (const std::uint8_t own : depth.subspan(1)) ++ending[own];
  auto left = static_cast<index_t>(depth.size());
  int level = 0;
  while (left > aggregates) left -= ending[level++];
  return level;
}

}  // namespace

Nesting nested_aggregates(TaskTeam& team, const WeightedGraph& graph) { return nesting_from(team, graph, 0); }

Nesting nested_aggregates(TaskTeam& team, const CountedGraph& graph) { return nesting_from(team, graph, 0); }

Contraction contracted_by_matching(TaskTeam& team, const CountedGraph& graph) {
  Aggregation aggregation = matched(graph);
  CountedGraph coarse = contracted(team, graph, aggregation);
  return {std::move(coarse), std::move(aggregation.aggregate_of)};
}

CoarseGraph coarsened(TaskTeam& team, const WeightedGraph& graph, std::span<const std::uint8_t> depth,
                      index_t most_vertices) {
  const int level = level_with_at_most(most_vertices, depth);
  CoarseGraph coarse;
  HostVector<index_t>& first = coarse.first_member;
  first.resize(most_vertices + 2);
  HostVector<index_t> aggregate_of(graph.vertices());
  index_t count = 0;
  for (index_t v = 0; v < graph.vertices(); ++v) {
    first[count] = v;
    count += v == 0 || depth[v] >= level;
    aggregate_of[v] = count - 1;
  }
  first[count] = graph.vertices();
  first.resize(count + 1);
  coarse.depth.resize(count);
  coarse.graph.weight.assign(count, 0);
  for (index_t a = 0; a < count; ++a) coarse.depth[a] = depth[first[a]];
  for (index_t v = 0; v < graph.vertices(); ++v) coarse.graph.weight[aggregate_of[v]] += graph.weight[v];

  const auto most_edges = [&](index_t a) { return graph.start[first[a + 1]] - graph.start[first[a]]; };
  const auto make_writer = [&] {
    return [&, seen_from = HostVector<index_t>(count, -1)](index_t a, index_t* out) mutable {
      seen_from[a] = a;
      for (const index_t u : std::span(graph.target).subspan(graph.start[first[a]], most_edges(a))) {
        const index_t b = aggregate_of[u];
        *out = b;
        out += std::exchange(seen_from[b], a) != a;
      }
      return out;
    };
  };
  fill_lists(team, coarse.graph, graph.edges(), most_edges, make_writer);
  return coarse;
}

}  // namespace spargo::detail
