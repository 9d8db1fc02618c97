// Label propagation as in Jet (Gilbert, Madduri, Boman and Rajamanickam, 2024). A vertex may propose a move
// that loses a little. It goes ahead where it gains once the neighbours with better proposals have moved too,
// so a whole bump in a border can go at once.

#include "ranks/partitioning/border_moves.hpp"

#include "graph/hash.hpp"

namespace spargo::detail {
namespace {

struct Proposal {
  int part = 0;
  int priority = std::numeric_limits<int>::min();  ///< The least stands for none.
};

class BorderMoves {
 public:
  BorderMoves(const NodeGraph& graph, HostVector<int>& part)
      : graph_(graph),
        channel_(Channel::of(graph.split())),
        part_(part),
        proposal_(part.size(), Proposal{}),
        moved_in_(graph.split()->size(), -2),
        edges_to_(channel_.count()),
        own_weight_(channel_.count()) {
    for (index_t v = graph.first(); v < graph.end(); ++v) own_weight_[part[v]] += graph.weight(v);
  }

  offset_t run() {
    constexpr int most_sweeps = 12, rounds_in_sweep = 4;
    offset_t least_cut = find_border();
    std::vector<int> best(part_.begin() + graph_.first(), part_.begin() + graph_.end());
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      for (int k = 0; k < rounds_in_sweep; ++k, ++round_) move(within_balance(confirmed(propose())));
      const offset_t cut = find_border();
      const bool gains_little = 100 * cut >= 99 * least_cut;
      if (cut < least_cut)
        std::copy(part_.begin() + graph_.first(), part_.begin() + graph_.end(), best.begin());
      least_cut = std::min(least_cut, cut);
      if (gains_little) break;
    }
    std::ranges::copy(best, part_.begin() + graph_.first());
    return least_cut;
  }

 private:
  /// Gives the edges that are cut.
  offset_t find_border() {
    border_.clear();
    offset_t cut = 0;
    for (index_t v = graph_.first(); v < graph_.end(); ++v) {
      int leaving = 0;
      for (const index_t u : graph_.neighbours(v)) leaving += part_[u] != part_[v];
      if (leaving > 0) border_.push_back(v);
      cut += leaving;
    }
    return sum_over_ranks(graph_.split(), cut);
  }

  std::uint64_t hash_of(index_t v) const { return scrambled(graph_.global(v) * 64 + round_); }

  std::vector<index_t> propose() {
    std::vector<index_t> proposing;
    for (const index_t v : border_) {
      if (moved_in_[v - graph_.first()] == round_ - 1) continue;
      int best = -1, most = 0, staying = 0;
      for (const index_t u : graph_.neighbours(v)) {
        if (part_[u] == part_[v]) {
          staying += u != v;
        } else if (++edges_to_[part_[u]] > most) {
          most = edges_to_[best = part_[u]];
        }
      }
      for (const index_t u : graph_.neighbours(v)) edges_to_[part_[u]] = 0;
      if (best < 0 || 2 * most < staying) continue;
      proposal_[v] = {
          best, std::clamp(most - staying, -10000, 10000) * 65536 + static_cast<int>(hash_of(v) % 65536)};
      proposing.push_back(v);
    }
    proposing_ghosts_ = graph_.publish(proposing, proposal_);
    return proposing;
  }

  struct Move {
    index_t vertex;
    int part;
  };

  std::vector<Move> confirmed(const std::vector<index_t>& proposing) {
    std::vector<Move> moves;
    for (const index_t v : proposing) {
      const Proposal own = proposal_[v];
      int gain = 0;
      for (const index_t u : graph_.neighbours(v)) {
        const int then = proposal_[u].priority > own.priority ? proposal_[u].part : part_[u];
        if (u != v) gain += int{then == own.part} - int{then == part_[v]};
      }
      if (gain >= 0) moves.push_back({v, own.part});
    }
    for (const index_t v : proposing) proposal_[v] = {};
    for (const index_t v : proposing_ghosts_) proposal_[v] = {};
    return moves;
  }

  /// A part that would grow too heavy takes only a share of what comes, and one that would get too light
  /// gives only a share of what leaves.
  std::vector<Move> within_balance(std::vector<Move> moves) const {
    constexpr double tolerance = 0.025;
    const int parts = channel_.count();
    List weight = own_weight_, coming(parts), leaving(parts);
    for (const auto [v, to] : moves) {
      coming[to] += graph_.weight(v);
      leaving[part_[v]] += graph_.weight(v);
    }
    for (List* sums : {&weight, &coming, &leaving}) channel_.add_up(*sums);

    const double mean =
        static_cast<double>(std::accumulate(weight.begin(), weight.end(), offset_t{0})) / parts;
    const auto share = [&](double room, offset_t opposite, offset_t flow) {
      return (room + static_cast<double>(opposite)) / static_cast<double>(flow);
    };
    std::erase_if(moves, [&](Move move) {
      const int from = part_[move.vertex], to = move.part;
      const double allowed = std::min(
          share((1 + tolerance) * mean - static_cast<double>(weight[to]), leaving[to], coming[to]),
          share(static_cast<double>(weight[from]) - (1 - tolerance) * mean, coming[from], leaving[from]));
      return static_cast<double>(hash_of(move.vertex) >> 48) >= 65536 * allowed;
    });
    return moves;
  }

  void move(const std::vector<Move>& moves) {
    std::vector<index_t> moved;
    for (const auto [v, to] : moves) {
      own_weight_[std::exchange(part_[v], to)] -= graph_.weight(v);
      own_weight_[to] += graph_.weight(v);
      moved_in_[v - graph_.first()] = round_;
      moved.push_back(v);
    }
    graph_.publish(moved, part_);
  }

  const NodeGraph& graph_;
  Channel& channel_;
  HostVector<int>& part_;
  HostVector<Proposal> proposal_;
  HostVector<index_t> proposing_ghosts_;
  HostVector<int> moved_in_;  ///< For each own vertex, the round of its latest move.
  std::vector<index_t> border_;
  std::vector<int> edges_to_;
  List own_weight_;
  int round_ = 0;
};

}  // namespace

offset_t smooth_borders(const NodeGraph& graph, HostVector<int>& part) {
  return BorderMoves(graph, part).run();
}

}  // namespace spargo::detail
