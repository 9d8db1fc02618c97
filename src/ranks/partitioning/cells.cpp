// Matching would need a round of messages for each halving, since in a poor numbering hardly any edge stays
// on its rank. One breadth-first search from random seeds shrinks the graph a hundredfold, and sends each
// vertex once.

#include "ranks/partitioning/cells.hpp"

#include "graph/hash.hpp"
#include "ranks/splits.hpp"

namespace spargo::detail {
namespace {

constexpr index_t no_cell = -1;

class CellGrowth {
 public:
  explicit CellGrowth(const NodeGraph& graph)
      : graph_(graph),
        split_(graph.split()),
        wanted_(std::min<offset_t>(std::max(6000, 400 * split_->ranks()->count()),
                                   divide_up(split_->total(), 4))) {
    cells_.of_vertex.assign(graph.vertices(), no_cell);
    cells_.distance.assign(split_->size(), 0);
  }

  Cells run() {
    sow();
    grow();
    group_unreached();
    std::vector<index_t> of_hub;
    for (const index_t hub : hubs_) of_hub.push_back(std::max(commonest_cell_around(hub), 0));
    settle(hubs_, of_hub);
    return std::move(cells_);
  }

 private:
  // A cell would spread through a hub all over the graph, so those come last.
  void sow() {
    const offset_t longest = 50 + 10 * sum_over_ranks(split_, graph_.structure().entries()) / split_->total();
    std::vector<index_t> seeds;
    for (index_t v = graph_.first(); v < graph_.end(); ++v) {
      const bool is_seed = static_cast<offset_t>(scrambled(graph_.global(v)) % split_->total()) < wanted_;
      (std::ssize(graph_.neighbours(v)) > longest ? hubs_ : is_seed ? seeds : open_).push_back(v);
    }
    const SplitPtr numbers = extent_like(split_, std::ssize(seeds)).split;
    cells_.count = static_cast<index_t>(numbers->total());
    std::vector<index_t> cell(seeds.size());
    std::iota(cell.begin(), cell.end(), static_cast<index_t>(numbers->first()));
    settle(seeds, cell);
  }

  void grow() {
    constexpr std::uint16_t furthest = 2000;
    for (std::uint16_t distance = 1; distance < furthest; ++distance) {
      std::vector<index_t> reached, cell;
      std::erase_if(open_, [&](index_t v) {
        const index_t found = commonest_cell_around(v);
        if (found == no_cell) return false;
        reached.push_back(v);
        cell.push_back(found);
        cells_.distance[v - graph_.first()] = distance;
        return true;
      });
      if (!on_any_rank(split_, !reached.empty())) return;
      settle(reached, cell);
    }
  }

  /// Components with no seed are small. Each finds the least hash among its vertices, which picks a new cell.
  void group_unreached() {
    const offset_t left = sum_over_ranks(split_, std::ssize(open_));
    const auto spare = static_cast<index_t>(left * wanted_ / split_->total() + 1);
    if (left == 0 && cells_.count > 0) return;
    HostVector<std::uint32_t> least(graph_.vertices(), UINT32_MAX);
    for (const index_t v : open_) least[v] = static_cast<std::uint32_t>(scrambled(~graph_.global(v)));
    constexpr int most_rounds = 100;
    std::vector<index_t> changed = open_;
    for (int round = 0; round < most_rounds && on_any_rank(split_, !changed.empty()); ++round) {
      graph_.publish(changed, least);
      changed.clear();
      for (const index_t v : open_) {
        const std::uint32_t before = least[v];
        for (const index_t u : graph_.neighbours(v)) least[v] = std::min(least[v], least[u]);
        if (least[v] < before) changed.push_back(v);
      }
    }
    std::vector<index_t> cell;
    for (const index_t v : open_)
      cell.push_back(cells_.count + static_cast<index_t>(scrambled(least[v]) % spare));
    cells_.count += spare;
    settle(open_, cell);
  }

  /// By the vote of Boyer and Moore, which finds one that has a majority.
  index_t commonest_cell_around(index_t v) const {
    index_t leader = no_cell;
    int lead = 0;
    for (const index_t u : graph_.neighbours(v)) {
      const index_t cell = cells_.of_vertex[u];
      if (cell == no_cell) continue;
      if (lead == 0) leader = cell;
      lead += cell == leader ? 1 : -1;
    }
    return leader;
  }

  void settle(const std::vector<index_t>& vertices, const std::vector<index_t>& cell) {
    for (std::size_t k = 0; k < vertices.size(); ++k) cells_.of_vertex[vertices[k]] = cell[k];
    graph_.publish(vertices, cells_.of_vertex);
  }

  const NodeGraph& graph_;
  const SplitPtr& split_;
  offset_t wanted_;
  Cells cells_;
  std::vector<index_t> open_, hubs_;
};

/// With `from` equal to `to` it has the cell's weight.
struct CellEdge {
  index_t from, to;
  offset_t count;
};

/// One edge for each pair of cells, in the order of `from`. visit(cell, add) calls add(to, count) for its
/// edges.
template <class Visit>
std::vector<CellEdge> summed_edges(index_t cells, const Visit& visit) {
  std::vector<CellEdge> edges;
  List sum(cells);
  std::vector<index_t> met(cells + 1);
  for (index_t cell = 0; cell < cells; ++cell) {
    index_t length = 0;
    visit(cell, [&](index_t to, offset_t count) {
      met[length] = to;
      length += sum[to] == 0 && count > 0;
      sum[to] += count;
    });
    for (const index_t to : std::span(met).first(length))
      edges.push_back({cell, to, std::exchange(sum[to], 0)});
  }
  return edges;
}

std::vector<CellEdge> without_repeats(index_t cells, const std::vector<CellEdge>& edges) {
  const Groups by_cell = grouped(std::ssize(edges), cells, [&](index_t k) { return edges[k].from; });
  return summed_edges(cells, [&](index_t cell, const auto& add) {
    for (const index_t k : by_cell[cell]) add(edges[k].to, edges[k].count);
  });
}

}  // namespace

Cells voronoi_cells(const NodeGraph& graph) { return CellGrowth(graph).run(); }

CountedGraph graph_of_cells(const NodeGraph& graph, const Cells& cells) {
  const SplitPtr& split = graph.split();
  const Groups members =
      grouped(split->size(), cells.count, [&](index_t k) { return cells.of_vertex[graph.first() + k]; });
  std::vector<CellEdge> edges = summed_edges(cells.count, [&](index_t cell, const auto& add) {
    for (const index_t k : members[cell]) {
      add(cell, graph.weight(graph.first() + k));
      for (const index_t u : graph.neighbours(graph.first() + k))
        add(cells.of_vertex[u], cells.of_vertex[u] != cell);
    }
  });

  // Each rank has seen a part of nearly every edge, so a share of the cells is added up on each.
  const SplitPtr owners = even_split(split->ranks(), cells.count, 1);
  List counts(split->ranks()->count());
  for (const CellEdge& edge : edges) ++counts[owners->owner(edge.from)];
  edges =
      from_all_ranks(split, without_repeats(cells.count, Exchange(split, counts).carry(std::move(edges))));

  offset_t total = 0;
  for (std::size_t k = 0, given = edges.size(); k < given; ++k) {
    const CellEdge edge = edges[k];
    if (edge.from != edge.to) edges.push_back({edge.to, edge.from, edge.count});
    total += edge.count;
  }
  const offset_t unit = 1 + (total >> 29);  // The sums must fit 32 bits.
  CountedGraph coarse{.start = HostVector<offset_t>(cells.count + 1, 0),
                      .weight = HostVector<index_t>(cells.count, 1)};
  for (const CellEdge& edge : without_repeats(cells.count, edges)) {
    const auto count = static_cast<index_t>(divide_up(edge.count, unit));
    if (edge.from == edge.to) {
      coarse.weight[edge.from] = count;
    } else {
      coarse.target.push_back({edge.to, count});
      ++coarse.start[edge.from + 1];
    }
  }
  std::partial_sum(coarse.start.begin(), coarse.start.end(), coarse.start.begin());
  return coarse;
}

}  // namespace spargo::detail
