// The ranks shrink the graph to its cells together. Each then partitions that small graph with a seed of its
// own, and they smooth the borders of the best partition where the vertices lie. Only then does the matrix
// move.

#include "ranks/partitioning/repartition.hpp"

#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "device/host_memory.hpp"
#include "graph/edge_partition.hpp"
#include "graph/graph.hpp"
#include "ranks/partitioning/border_moves.hpp"
#include "ranks/partitioning/cells.hpp"
#include "sparse/blocks.hpp"
#include "sparse/renumbering.hpp"

namespace spargo::detail {
namespace {

std::vector<int> best_partition(const CountedGraph& cells, const SplitPtr& among) {
  const int rank = among->ranks()->rank();
  constexpr int least_tries = 6;
  const int parts = among->ranks()->count();
  std::vector<int> part = partitioned(cells, parts, rank);
  for (int seed = rank + parts; seed < least_tries; seed += parts)
    if (std::vector<int> other = partitioned(cells, parts, seed);
        edges_cut(cells, other) < edges_cut(cells, part))
      part = std::move(other);
  const List cuts = from_each_rank(among, edges_cut(cells, part));
  List best(part.size());
  if (std::ranges::min_element(cuts) - cuts.begin() == rank) std::ranges::copy(part, best.begin());
  Channel::of(among).add_up(best);
  return {best.begin(), best.end()};
}

offset_t edges_to_ghosts(const NodeGraph& graph) {
  offset_t count = 0;
  for (index_t v = graph.first(); v < graph.end(); ++v)
    for (const index_t u : graph.neighbours(v)) count += u < graph.first() || u >= graph.end();
  return sum_over_ranks(graph.split(), count);
}

/// Empty where that would not cut far fewer edges than the given partition does.
std::optional<HostVector<int>> better_owners(const NodeGraph& graph, const Cells& cells,
                                             const CountedGraph& coarse, bool is_forced) {
  const std::vector<int> of_cell = best_partition(coarse, graph.split());
  HostVector<int> part(cells.of_vertex.size());
  std::ranges::transform(cells.of_vertex, part.begin(), [&](index_t cell) { return of_cell[cell]; });
  if (4 * smooth_borders(graph, part) >= 3 * edges_to_ghosts(graph) && !is_forced) return std::nullopt;
  return part;
}

/// Within a rank the rows go cell by cell, and neighbouring cells follow each other.
Dealt new_numbers(const NodeGraph& graph, const Cells& cells, const CountedGraph& coarse,
                  const HostVector<int>& owner) {
  TaskTeam team(1);
  const std::vector<index_t> place = inverse_permutation(nested_aggregates(team, coarse).order);
  HostVector<DealtItem> items(graph.split()->size());
  for (index_t v = graph.first(); v < graph.end(); ++v)
    items[v - graph.first()] = {
        offset_t{place[cells.of_vertex[v]]} * 256 + std::min<int>(cells.distance[v - graph.first()], 255),
        owner[v], graph.weight(v)};
  return deal(graph.split(), items);
}

/// The first rows of a rank may continue a run of the rank before.
List new_rows(const Split& rows, const RowRuns& runs, const NodeGraph& graph, List shift) {
  for (index_t v = graph.first(); v < graph.end(); ++v) shift[v - graph.first()] -= graph.first_row(v);
  const List last_shifts = from_each_rank(runs.split, shift.empty() ? 0 : shift.back());
  List numbers = counting(rows.first(), rows.size());
  for (offset_t row = 0; row < rows.size(); ++row) {
    const offset_t run = runs.of_row[row];
    numbers[row] +=
        runs.split->owns(run) ? shift[run - runs.split->first()] : last_shifts[runs.split->owner(run)];
  }
  return numbers;
}

struct NewRows {
  SplitPtr split;
  List numbers;
  int block_size;
};

std::optional<NewRows> choose_rows(const SplitMatrix& matrix, const RepartitionRules& rules,
                                   bool may_change_ranks) {
  const SplitPtr& rows = matrix.structure()->rows;
  const RowRuns runs = node_runs(matrix, rules.rows_apart(), rules.node_size);
  const NodeGraph graph(matrix, runs);
  const bool needs_order =
      rules.is_order_free && on_any_rank(rows, rows->size() > 10000 && is_scattered(graph.structure()));
  if (!may_change_ranks && !needs_order) return std::nullopt;

  const Cells cells = voronoi_cells(graph);
  const CountedGraph coarse = graph_of_cells(graph, cells);
  std::optional<HostVector<int>> owner =
      may_change_ranks ? better_owners(graph, cells, coarse, rules.is_forced) : std::nullopt;
  if (!owner && !needs_order) return std::nullopt;
  if (!owner) owner.emplace(graph.vertices(), rows->ranks()->rank());

  Dealt dealt = new_numbers(graph, cells, coarse, *owner);
  const bool has_blocks =
      rules.is_order_free && runs.size <= largest_block &&
      fills_blocks(matrix.entries(), sum_over_ranks(rows, graph.structure().entries()), runs.size);
  return NewRows{dealt.split, new_rows(*rows, runs, graph, std::move(dealt.first)),
                 has_blocks ? runs.size : 1};
}

}  // namespace

double share_in_halos(const SplitStructure& structure) {
  return static_cast<double>(sum_over_ranks(structure.rows, structure.gaps.size)) /
         static_cast<double>(std::max<offset_t>(structure.entries, 1));
}

std::shared_ptr<const Relocation> repartitioned(const SplitMatrix& matrix, const RepartitionRules& rules) {
  const SplitStructure& structure = *matrix.structure();
  const SplitPtr& rows = structure.rows;
  const offset_t least_rows = rules.is_forced ? 1 : std::max(5000, 250 * rows->ranks()->count());
  if (rows->total() < least_rows) return nullptr;

  // A grid in its own order is stored by diagonals, which another order would lose.
  const double share = share_in_halos(structure);
  const bool is_grid =
      share < 0.15 && !on_any_rank(rows, rows->size() > 0 && !structure.own->has_few_diagonals());
  if (is_grid && !rules.is_forced) return nullptr;
  const bool may_change_ranks = rules.is_forced || share > 0.02;
  if (!may_change_ranks && !rules.is_order_free) return nullptr;

  const Stopwatch watch;
  const StructurePtr held_for_all_steps = structure.strip();
  const std::optional<NewRows> chosen = choose_rows(matrix, rules, may_change_ranks);
  if (!chosen) return nullptr;
  release_unused_host_memory();
  const double choosing = watch.seconds();
  auto relocation =
      std::make_shared<const Relocation>(structure, chosen->split, chosen->numbers, chosen->block_size, true);
  log(Level::info, "repartitioned in {:.0f} ms, and planned the move in {:.0f} ms", 1e3 * choosing,
      1e3 * (watch.seconds() - choosing));
  return relocation;
}

}  // namespace spargo::detail
