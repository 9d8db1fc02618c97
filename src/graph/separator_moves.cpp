#include "graph/separator_moves.hpp"

#include <ranges>
#include <utility>

namespace spargo::detail {

SeparatorMoves::SeparatorMoves(const WeightedGraph& graph, Bisection& bisection)
    : graph_(graph), bisection_(bisection), gain_(graph.vertices()) {
  const auto [first, second, between] = bisection.weight;
  buckets_per_weight_ =
      4 * static_cast<float>(graph.vertices()) / static_cast<float>(first + second + between);
}

void SeparatorMoves::enqueue(index_t vertex) {
  const float place = static_cast<float>(gain_[vertex]) * buckets_per_weight_ + (buckets - 15.5F);
  const int bucket = static_cast<int>(std::clamp(place, 0.0F, buckets - 1.0F));
  queued_.push_back({vertex, std::exchange(head_[bucket], static_cast<index_t>(queued_.size()))});
  top_ = std::max(top_, bucket);
}

index_t SeparatorMoves::best_move() {
  for (; top_ >= 0; --top_) {
    while (head_[top_] >= 0) {
      const auto [vertex, next] = queued_[head_[top_]];
      head_[top_] = next;
      if (bisection_.side[vertex] == Bisection::between) return vertex;
    }
  }
  return -1;
}

void SeparatorMoves::change_side(index_t vertex, std::uint8_t to) {
  bisection_.weight[std::exchange(bisection_.side[vertex], to)] -= graph_.weight[vertex];
  bisection_.weight[to] += graph_.weight[vertex];
}

void SeparatorMoves::move(index_t vertex, std::uint8_t to) {
  const std::uint8_t* const side = bisection_.side.data();
  const index_t* const weight = graph_.weight.data();
  const std::uint8_t from = 1 - to;
  change_side(vertex, to);
  changed_.push_back(vertex);
  for (const index_t pulled : graph_.neighbours(vertex)) {
    if (side[pulled] != from) continue;
    change_side(pulled, Bisection::between);
    changed_.push_back(pulled);
    index_t gain = weight[pulled];
    for (const index_t next : graph_.neighbours(pulled)) {
      gain -= side[next] == from ? weight[next] : 0;
      if (side[next] != Bisection::between) continue;
      gain_[next] += weight[pulled];
      enqueue(next);
    }
    gain_[pulled] = gain;
    enqueue(pulled);
  }
}

void SeparatorMoves::pass(std::uint8_t to, index_t patience, bool is_growing) {
  const std::uint8_t* const side = bisection_.side.data();
  const std::uint8_t from = 1 - to;
  std::vector<index_t>& separator = bisection_.separator;
  head_.fill(-1);
  queued_.clear();
  changed_.clear();
  for (const index_t vertex : separator) {
    index_t gain = graph_.weight[vertex];
    for (const index_t next : graph_.neighbours(vertex)) gain -= side[next] == from ? graph_.weight[next] : 0;
    gain_[vertex] = gain;
    enqueue(vertex);
  }

  double least_cost = cost_of_bisection(bisection_.weight);
  std::size_t changes_kept = 0;
  index_t unseen = 0;
  for (index_t idle = 0; idle < patience; ++idle) {
    index_t vertex = best_move();
    if (vertex < 0 && is_growing) {  // It has filled a component, and goes on in another.
      while (unseen < graph_.vertices() && side[unseen] != from) ++unseen;
      if (unseen == graph_.vertices()) break;
      vertex = unseen;
      change_side(vertex, Bisection::between);
      changed_.push_back(vertex);
    }
    if (vertex < 0) break;
    move(vertex, to);
    const double cost = cost_of_bisection(bisection_.weight);
    if (cost < least_cost) {
      least_cost = cost;
      changes_kept = changed_.size();
      idle = -1;
    } else if (bisection_.weight[to] / 3 > bisection_.weight[from]) {
      break;
    }
  }

  // Each change took a vertex one step on the way from `from` through the separator to `to`.
  for (; changed_.size() > changes_kept; changed_.pop_back())
    change_side(changed_.back(), side[changed_.back()] == to ? Bisection::between : from);
  separator.insert(separator.end(), changed_.begin(), changed_.end());
  std::erase_if(separator, [&](index_t vertex) { return side[vertex] != Bisection::between; });
}

void SeparatorMoves::refine() {
  std::uint8_t to = bisection_.weight[0] < bisection_.weight[1] ? 0 : 1;
  constexpr int most_passes = 6;
  int idle_passes = 0;
  for (int turn = 0; turn < most_passes && idle_passes < 2; ++turn, to = 1 - to) {
    const double before = cost_of_bisection(bisection_.weight);
    const auto length = static_cast<index_t>(bisection_.separator.size());
    pass(to, 2 * std::min(length, 1000), false);
    idle_passes = cost_of_bisection(bisection_.weight) < 0.998 * before ? 0 : idle_passes + 1;
  }
}

void SeparatorMoves::grow_from(index_t seed) {
  const auto [first, second, between] = bisection_.weight;
  bisection_.side.assign(graph_.vertices(), 1);
  bisection_.weight = {0, first + second + between, 0};
  change_side(seed, Bisection::between);
  bisection_.separator = {seed};
  pass(0, graph_.vertices(), true);
}

}  // namespace spargo::detail
