#pragma once

#include "graph/separator.hpp"

namespace spargo::detail {

/// Improves a separator by moving its vertices to a side, which pulls their neighbours on the other side into
/// it (Fiduccia and Mattheyses, 1982; Ashcraft and Liu, 1994). A pass moves towards one side only, through
/// worse separators too, and goes back to the best that it met.
class SeparatorMoves {
 public:
  SeparatorMoves(const WeightedGraph& graph, Bisection& bisection);

  /// Passes to each side in turn, until they gain little.
  void refine();
  /// Starts afresh, with side 0 growing from that vertex.
  void grow_from(index_t seed);

 private:
  static constexpr int buckets = 128;

  struct Queued {
    index_t vertex, next;
  };

  void pass(std::uint8_t to, index_t patience, bool is_growing);
  void enqueue(index_t vertex);
  index_t best_move();
  void move(index_t vertex, std::uint8_t to);
  void change_side(index_t vertex, std::uint8_t to);

  const WeightedGraph& graph_;
  Bisection& bisection_;
  float buckets_per_weight_;
  HostVector<index_t> gain_;  ///< By how much the separator would shrink if that vertex of it were moved.
  // Gains only rise within a pass, so a vertex is queued again at each rise, and its older places are stale.
  std::array<index_t, buckets> head_;
  int top_ = -1;
  std::vector<Queued> queued_;
  std::vector<index_t> changed_;  ///< In this pass, in order.
};

}  // namespace spargo::detail
