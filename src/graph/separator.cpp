#include "graph/separator.hpp"

#include "graph/coarsening.hpp"
#include "graph/hash.hpp"
#include "graph/separator_moves.hpp"

namespace spargo::detail {
namespace {

constexpr index_t most_on_coarsest_level = 150;

bool is_cheaper(const Bisection& a, const Bisection& b) {
  return cost_of_bisection(a.weight) < cost_of_bisection(b.weight);
}

Bisection grown(const WeightedGraph& graph, std::uint64_t seed) {
  Bisection bisection{{}, {}, {graph.total_weight(), 0, 0}};
  SeparatorMoves moves(graph, bisection);
  moves.grow_from(static_cast<index_t>(scrambled(seed) % graph.vertices()));
  moves.refine();
  return bisection;
}

/// The same bisection of the graph that `coarse` was made from, refined there.
Bisection projected(const Bisection& bisection, const CoarseGraph& coarse, const WeightedGraph& graph) {
  const HostVector<index_t>& first = coarse.first_member;
  Bisection fine{HostVector<std::uint8_t>(graph.vertices()), {}, bisection.weight};
  for (index_t a = 0; a < coarse.graph.vertices(); ++a)
    for (index_t v = first[a]; v < first[a + 1]; ++v) fine.side[v] = bisection.side[a];
  for (const index_t a : bisection.separator)
    for (index_t v = first[a]; v < first[a + 1]; ++v) fine.separator.push_back(v);
  SeparatorMoves(graph, fine).refine();
  return fine;
}

}  // namespace

Bisection bisected(TaskTeam& team, const WeightedGraph& graph, std::span<const std::uint8_t> depth, int tries,
                   std::uint64_t seed) {
  std::vector<CoarseGraph> levels;
  const auto graph_on = [&](std::size_t level) -> const WeightedGraph& {
    return level == 0 ? graph : levels[level - 1].graph;
  };
  while (graph_on(levels.size()).vertices() > most_on_coarsest_level) {
    const WeightedGraph& finer = graph_on(levels.size());
    levels.push_back(
        coarsened(team, finer, levels.empty() ? depth : levels.back().depth, finer.vertices() / 7 * 2));
  }

  // All tries start on the coarsest level. As the levels get dearer, fewer go on.
  std::vector<Bisection> rivals(tries);
  for (int k = 0; k < tries; ++k) rivals[k] = grown(graph_on(levels.size()), scrambled(seed) + k);
  for (std::size_t level = levels.size(); level-- > 0;) {
    std::ranges::stable_sort(rivals, is_cheaper);
    const auto has_same_weights = [](const Bisection& a, const Bisection& b) { return a.weight == b.weight; };
    rivals.erase(std::unique(rivals.begin(), rivals.end(), has_same_weights), rivals.end());
    rivals.resize(std::min<std::size_t>(rivals.size(), std::max<std::size_t>(1, tries * level / 8)));
    const auto carry_on = [&](offset_t k) {
      rivals[k] = projected(rivals[k], levels[level], graph_on(level));
    };
    if (graph_on(level).vertices() > 2000) {
      team.for_each(std::ssize(rivals), carry_on);
    } else {
      for (offset_t k = 0; k < std::ssize(rivals); ++k) carry_on(k);
    }
  }
  return std::move(*std::ranges::min_element(rivals, is_cheaper));
}

}  // namespace spargo::detail
