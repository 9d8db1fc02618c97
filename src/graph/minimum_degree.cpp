// Approximate minimum degree on the quotient graph (Amestoy, Davis and Duff, 1996), with a halo (Pellegrini,
// Roman and Amestoy, 2000). An eliminated vertex becomes an element, whose list holds the clique that it has
// made. A variable's list holds its elements, and then the variables that it is still adjacent to.
//
// The pivot is not the variable of least degree, but the one of least approximate mean fill (Rothberg and
// Eisenstat, 1998), which costs no more to find and saves operations.

#include "graph/minimum_degree.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace spargo::detail {
namespace {

class MinimumDegree {
 public:
  MinimumDegree(const WeightedGraph& graph, index_t count)
      : count_(count),
        nodes_(graph.vertices()),
        links_(graph.vertices()),
        outside_(graph.vertices(), 1),
        weight_(graph.weight),
        lists_(2 * graph.edges() + graph.vertices()),
        lists_end_(graph.edges()),
        weight_left_(graph.total_weight()),
        bucket_(weight_left_ + offset_t{1}, none),
        alike_(std::bit_ceil(graph.weight.size()), none) {
    std::ranges::copy(graph.target, lists_.begin());
    order_.reserve(count);
    const bool has_unit_weights = weight_left_ == graph.vertices();
    for (index_t v = 0; v < graph.vertices(); ++v) {
      const auto length = static_cast<index_t>(graph.degree(v));
      index_t degree = length;
      if (!has_unit_weights)
        for (const index_t u : graph.neighbours(v)) degree += weight_[u] - 1;
      nodes_[v] = {.start = graph.start[v], .length = length, .elements = 0, .degree = degree, .key = 0};
      links_[v] = {.previous = none, .next = none, .next_member = none, .last_member = v};
      if (v < count_) enqueue(v, key_for(degree, 0, weight_[v]));
    }
  }

  HostVector<index_t> run() {
    while (std::ssize(order_) < count_) {
      while (bucket_[least_key_] == none) ++least_key_;
      eliminate(bucket_[least_key_]);
    }
    return std::move(order_);
  }

 private:
  static constexpr index_t none = -1;
  static constexpr offset_t absorbed = 0;

  struct Node {
    offset_t start;
    index_t length, elements;
    index_t degree;  ///< For a variable, a bound on its external degree. For an element, its clique's weight.
    index_t key;     ///< Its bucket. While it is in the pivot's clique, a checksum of its list.
  };

  /// A variable is in the list of a bucket, or of those with its checksum. It heads that of its members.
  struct Links {
    index_t previous, next, next_member, last_member;
  };

  /// The degree that would cause as much fill for each of the variable's rows, with no clique among it.
  static index_t key_for(index_t degree, index_t clique, index_t weight) {
    const float fill = static_cast<float>(degree - clique) * static_cast<float>(degree + clique);
    return std::min(static_cast<index_t>(std::sqrt(fill / static_cast<float>(weight))), degree);
  }

  void enqueue(index_t v, index_t key) {
    nodes_[v].key = key;
    links_[v].previous = none;
    links_[v].next = std::exchange(bucket_[key], v);
    if (links_[v].next != none) links_[links_[v].next].previous = v;
    least_key_ = std::min(least_key_, key);
  }

  void dequeue(index_t v) {
    const index_t previous = links_[v].previous, next = links_[v].next;
    (previous == none ? bucket_[nodes_[v].key] : links_[previous].next) = next;
    if (next != none) links_[next].previous = previous;
  }

  std::span<index_t> list_of(index_t node) {
    return {lists_.data() + nodes_[node].start, static_cast<std::size_t>(nodes_[node].length)};
  }

  void retire(index_t v) {
    weight_left_ -= std::abs(std::exchange(weight_[v], 0));
    for (index_t member = v; member != none; member = links_[member].next_member) order_.push_back(member);
  }

  void eliminate(index_t pivot) {
    dequeue(pivot);
    retire(pivot);
    form_clique(pivot);
    measure_elements(pivot);
    for (const index_t v : list_of(pivot)) update_list(v, pivot);
    largest_clique_ = std::max(largest_clique_, nodes_[pivot].degree);
    stamp_ += largest_clique_ + 1;
    for (const index_t v : list_of(pivot))
      if (weight_[v] < 0) merge_alike(static_cast<std::size_t>(nodes_[v].key) & (alike_.size() - 1));
    finish_degrees(pivot);
  }

  /// Makes the pivot an element, which absorbs its own elements. The clique's weights are negated to mark it.
  void form_clique(index_t pivot) {
    if (lists_end_ + std::ssize(nodes_) > std::ssize(lists_)) lists_.resize(2 * lists_.size());
    Node& node = nodes_[pivot];
    const std::span<index_t> own = list_of(pivot);
    // With no elements the clique is a part of the list, and can take its place.
    index_t* const first = node.elements == 0 ? own.data() : lists_.data() + lists_end_;
    index_t* out = first;
    index_t clique_weight = 0;
    const auto gather = [&](std::span<const index_t> variables) {
      for (const index_t v : variables) {
        if (weight_[v] <= 0) continue;
        clique_weight += weight_[v];
        weight_[v] = -weight_[v];
        *out++ = v;
        if (v < count_) dequeue(v);
      }
    };
    for (const index_t element : own.first(node.elements)) {
      gather(list_of(element));
      outside_[element] = absorbed;
    }
    gather(own.subspan(node.elements));
    if (node.elements > 0) lists_end_ += out - first;
    node.start = first - lists_.data();
    node.length = static_cast<index_t>(out - first);
    node.degree = clique_weight;
  }

  /// Leaves outside_[e] - stamp_ as the weight of e's clique that is not in the pivot's.
  void measure_elements(index_t pivot) {
    const offset_t stamp = stamp_;
    for (const index_t v : list_of(pivot)) {
      const index_t weight = -weight_[v];
      for (const index_t element : list_of(v).first(nodes_[v].elements)) {
        const offset_t known = outside_[element];
        const offset_t before = known >= stamp ? known : stamp + nodes_[element].degree;
        outside_[element] = known == absorbed ? absorbed : before - weight;
      }
    }
  }

  /// Drops what the new element covers, adds that element, and bounds the degree outside of it.
  void update_list(index_t v, index_t pivot) {
    Node& node = nodes_[v];
    const std::span<index_t> list = list_of(v);
    const offset_t stamp = stamp_;
    index_t length = 0;
    offset_t degree = 0;
    std::uint32_t checksum = 0;
    for (const index_t element : list.first(node.elements)) {
      const offset_t beyond = outside_[element] - stamp;
      const bool stays = beyond > 0;
      outside_[element] = stays ? outside_[element] : absorbed;
      list[length] = element;
      length += stays;
      degree += stays ? beyond : 0;
      checksum += stays ? element : 0;
    }
    const index_t elements = length;
    for (const index_t u : list.subspan(node.elements)) {
      const bool stays = weight_[u] > 0;
      list[length] = u;
      length += stays;
      degree += stays ? weight_[u] : 0;
      checksum += stays ? u : 0;
    }
    if (length == 0 && v < count_) {  // Mass elimination: it would cause no further fill.
      nodes_[pivot].degree += weight_[v];
      return retire(v);
    }
    list[length] = list[elements];  // The pivot or one of its elements has left the list, so this fits.
    list[elements] = pivot;
    node.length = length + 1;
    node.elements = elements + 1;
    node.degree = static_cast<index_t>(std::min<offset_t>(node.degree, degree));
    node.key = static_cast<index_t>(checksum >> 1);
    links_[v].next = std::exchange(alike_[static_cast<std::size_t>(node.key) & (alike_.size() - 1)], v);
  }

  /// Among the variables whose checksum leads to that slot, merges those with equal lists.
  void merge_alike(std::size_t slot) {
    for (index_t v = std::exchange(alike_[slot], none); v != none; v = links_[v].next) {
      if (links_[v].next == none) return;
      if (weight_[v] == 0) continue;
      for (const index_t node : list_of(v)) outside_[node] = stamp_;
      const auto is_marked = [&](index_t node) { return outside_[node] == stamp_; };
      for (index_t u = links_[v].next; u != none; u = links_[u].next) {
        const bool may_match = weight_[u] < 0 && nodes_[u].length == nodes_[v].length;
        const bool is_same_kind = (u < count_) == (v < count_);
        if (!may_match || !is_same_kind || !std::ranges::all_of(list_of(u), is_marked)) continue;
        weight_[v] += std::exchange(weight_[u], 0);
        links_[links_[v].last_member].next_member = u;
        links_[v].last_member = links_[u].last_member;
      }
      ++stamp_;
    }
  }

  void finish_degrees(index_t pivot) {
    const std::span<index_t> clique = list_of(pivot);
    index_t length = 0;
    for (const index_t v : clique) {
      if (weight_[v] == 0) continue;
      const index_t weight = weight_[v] = -weight_[v];
      clique[length++] = v;
      if (v >= count_) continue;
      const index_t in_clique = nodes_[pivot].degree - weight;
      nodes_[v].degree = in_clique + std::min(nodes_[v].degree, weight_left_ - weight - in_clique);
      enqueue(v, key_for(nodes_[v].degree, in_clique, weight));
    }
    nodes_[pivot].length = length;
  }

  index_t count_;
  HostVector<Node> nodes_;
  HostVector<Links> links_;
  HostVector<offset_t> outside_;  ///< Stamps. All are under stamp_ between pivots.
  HostVector<index_t> weight_;    ///< 0 for an element, and for a variable that has been merged.
  HostVector<index_t> lists_;     ///< New cliques go at the end. They take less than the factor's pattern.
  offset_t lists_end_;
  index_t weight_left_;
  HostVector<index_t> bucket_, alike_, order_;
  index_t least_key_ = 0, largest_clique_ = 0;
  offset_t stamp_ = 2;
};

}  // namespace

HostVector<index_t> approximate_minimum_degree(const WeightedGraph& graph, index_t count) {
  return MinimumDegree(graph, count).run();
}

}  // namespace spargo::detail
