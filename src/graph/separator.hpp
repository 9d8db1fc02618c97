#pragma once

#include "graph/weighted_graph.hpp"

#include <array>

namespace spargo::detail {

/// Two sides of a graph, 0 and 1, with no edge between them, and the separator that holds the other vertices.
struct Bisection {
  static constexpr std::uint8_t between = 2;

  HostVector<std::uint8_t> side;
  std::vector<index_t> separator;
  std::array<index_t, 3> weight = {};
};

/// Lower is better. It is the separator's weight over the product of those of the sides, so a split may be
/// uneven where that pays. Past 2 to 1 it is penalised further.
inline double cost_of_bisection(const std::array<index_t, 3>& weight) {
  const double least = std::min(weight[0], weight[1]) + 1e-3, most = std::max(weight[0], weight[1]) + 1e-3;
  const double excess = std::max(1.0, most / (2 * least));
  return (weight[Bisection::between] + 0.5) * excess / (least * most);
}

/// A multilevel vertex separator, for a graph in the order of its nesting. Call it within a task.
Bisection bisected(TaskTeam& team, const WeightedGraph& graph, std::span<const std::uint8_t> depth, int tries,
                   std::uint64_t seed);

}  // namespace spargo::detail
