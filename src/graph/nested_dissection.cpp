#include "graph/nested_dissection.hpp"

#include "graph/coarsening.hpp"
#include "graph/minimum_degree.hpp"
#include "graph/separator.hpp"

#include <memory>
#include <utility>

namespace spargo::detail {
namespace {

/// A subgraph that is still to be ordered. Its vertices keep the order of the nesting.
struct Domain {
  WeightedGraph graph;
  HostVector<std::uint8_t> depth;
  HostVector<index_t> vertex;  ///< Their numbers in the whole graph.
  index_t first = 0;           ///< Where its part of the order begins.
};

class Dissector {
 public:
  Dissector(TaskTeam& team, const WeightedGraph& graph)
      : team_(team), result_{HostVector<index_t>(graph.vertices())}, local_number_(team.threads()) {
    team.run([&](int worker) {
      renumber(graph);
      dissect(whole_, worker);
    });
    std::ranges::sort(result_.domains, {}, &VertexRun::first);
  }

  Dissection result() && { return std::move(result_); }

 private:
  /// The order of the nesting also keeps neighbours close in memory.
  void renumber(const WeightedGraph& graph) {
    Nesting nesting = nested_aggregates(team_, graph);
    HostVector<index_t> position(graph.vertices());
    whole_.vertex.resize(graph.vertices());
    for_each_vertex(team_, graph.vertices(), [&](index_t k) {
      position[nesting.order[k]] = k;
      whole_.vertex[k] = k;
    });
    whole_.graph = subgraph_of(team_, graph, nesting.order, position);
    whole_.depth = std::move(nesting.depth);
    given_number_ = std::move(nesting.order);
  }

  /// On so few vertices, minimum degree with a halo is as good, and quicker.
  static bool is_leaf(const Domain& domain) { return std::ssize(domain.vertex) <= 600; }

  /// The top separators decide most of the operations, so they get the most tries.
  int tries_for(const Domain& domain) const {
    const double share = static_cast<double>(domain.vertex.size()) / whole_.graph.vertices();
    return share > 1.0 / 6 ? 16 : share > 1.0 / 40 ? 6 : 2;
  }

  void dissect(const Domain& domain, int worker) {
    team_.check_in(worker);
    const auto vertices = static_cast<index_t>(domain.vertex.size());
    if (is_leaf(domain)) return order_leaf(domain, worker);
    const std::uint64_t seed = (std::uint64_t{1} << 32) * domain.first + vertices;
    const Bisection cut = bisected(team_, domain.graph, domain.depth, tries_for(domain), seed);
    if (&domain == &whole_) result_.top_separator_weight = cut.weight[Bisection::between];
    const bool is_useless =
        std::min(cut.weight[0], cut.weight[1]) <= std::max(cut.weight[0], cut.weight[1]) / 100;
    if (is_useless) return order_leaf(domain, worker);

    std::array<HostVector<index_t>, 3> members;
    for (auto& list : members) list.resize(vertices);
    std::array<index_t, 3> count = {};
    HostVector<index_t> new_number(vertices);
    for (index_t v = 0; v < vertices; ++v) {
      const std::uint8_t side = cut.side[v];
      new_number[v] = side == Bisection::between ? -1 : count[side];
      members[side][count[side]++] = v;
    }
    index_t next = domain.first + count[0] + count[1];
    for (index_t k = 0; k < count[Bisection::between]; ++k)
      result_.order[next++] = given_number_[domain.vertex[members[Bisection::between][k]]];

    team_.for_each(2, [&](offset_t side) {
      members[side].resize(count[side]);
      auto part = std::make_shared<Domain>(part_of(domain, members[side], new_number));
      part->first = domain.first + (side == 0 ? 0 : count[0]);
      if (const index_t bound = whole_.graph.vertices() / 32; vertices > bound && count[side] <= bound) {
        const std::lock_guard lock(mutex_);
        result_.domains.push_back({part->first, part->first + count[side]});
      }
      team_.spawn([this, part](int next_worker) { dissect(*part, next_worker); });
    });
  }

  Domain part_of(const Domain& domain, std::span<const index_t> members,
                 std::span<const index_t> new_number) {
    Domain part;
    part.vertex.resize(members.size());
    for (std::size_t k = 0; k < members.size(); ++k) part.vertex[k] = domain.vertex[members[k]];
    if (is_leaf(part)) return part;
    part.graph = subgraph_of(team_, domain.graph, members, new_number);
    // A member begins each aggregate that began among the vertices that were left out before it.
    part.depth.resize(members.size());
    index_t v = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      std::uint8_t depth = 0;
      for (; v <= members[k]; ++v) depth = std::max(depth, domain.depth[v]);
      part.depth[k] = depth;
    }
    return part;
  }

  /// The domain, and after it the halo: the vertices of separators that it touches.
  WeightedGraph with_halo(const Domain& domain, HostVector<index_t>& local_number) const {
    const WeightedGraph& whole = whole_.graph;
    const auto inner = static_cast<index_t>(domain.vertex.size());
    local_number.resize(whole.vertices(), -1);
    HostVector<index_t> vertex = domain.vertex;
    offset_t edges = 0;
    for (index_t k = 0; k < inner; ++k) {
      local_number[vertex[k]] = k;
      edges += whole.degree(vertex[k]);
    }

    WeightedGraph graph;
    graph.start.resize(inner + 1);
    graph.target.resize(2 * edges);
    std::vector<std::pair<index_t, index_t>> halo_edges;
    offset_t next = 0;
    for (index_t k = 0; k < inner; ++k) {
      for (const index_t u : whole.neighbours(vertex[k])) {
        if (local_number[u] < 0) {
          local_number[u] = static_cast<index_t>(vertex.size());
          vertex.push_back(u);
        }
        graph.target[next++] = local_number[u];
        if (local_number[u] >= inner) halo_edges.emplace_back(local_number[u], k);
      }
      graph.start[k + 1] = next;
    }
    // A counting sort, which leaves each start where its list begins.
    graph.start.resize(vertex.size() + 1, 0);
    for (const auto& [halo, k] : halo_edges) ++graph.start[halo];
    std::partial_sum(graph.start.begin() + inner, graph.start.end(), graph.start.begin() + inner);
    for (const auto& [halo, k] : halo_edges) graph.target[--graph.start[halo]] = k;
    graph.target.resize(graph.edges());

    graph.weight.resize(vertex.size());
    for (std::size_t k = 0; k < vertex.size(); ++k) {
      graph.weight[k] = whole.weight[vertex[k]];
      local_number[vertex[k]] = -1;
    }
    return graph;
  }

  void order_leaf(const Domain& domain, int worker) {
    const WeightedGraph graph = with_halo(domain, local_number_[worker]);
    index_t next = domain.first;
    for (const index_t k : approximate_minimum_degree(graph, static_cast<index_t>(domain.vertex.size())))
      result_.order[next++] = given_number_[domain.vertex[k]];
  }

  TaskTeam& team_;
  Domain whole_;
  HostVector<index_t> given_number_;
  Dissection result_;
  std::mutex mutex_;                               ///< For its domains.
  std::vector<HostVector<index_t>> local_number_;  ///< For each worker. All -1 between leaves.
};

}  // namespace

Dissection nested_dissection(TaskTeam& team, const WeightedGraph& graph) {
  return Dissector(team, graph).result();
}

}  // namespace spargo::detail
