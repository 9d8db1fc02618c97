#include "graph/graph.hpp"

#include <algorithm>
#include <numeric>

namespace spargo::detail {

std::vector<index_t> identity_permutation(index_t size) {
  std::vector<index_t> permutation(size);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

std::vector<index_t> inverse_permutation(std::span<const index_t> permutation) {
  std::vector<index_t> inverse(permutation.size());
  for (index_t k = 0; k < std::ssize(permutation); ++k) inverse[permutation[k]] = k;
  return inverse;
}

Graph symmetrised(const GraphView& graph, std::span<const index_t> new_column) {
  const index_t vertices = graph.vertices();
  const auto for_each_edge = [&](const auto& visit) {
    for (index_t i = 0; i < vertices; ++i) {
      visit(i, i);
      for (const index_t j : graph.neighbours(i)) {
        visit(i, new_column[j]);
        visit(new_column[j], i);
      }
    }
  };

  // A counting sort by the edges' first vertex, which leaves next[v] at the end of the list of v.
  std::vector<offset_t> next(offset_t{vertices} + 1);
  for_each_edge([&](index_t from, index_t) { ++next[from + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<index_t> with_repeats(next.back());
  for_each_edge([&](index_t from, index_t to) { with_repeats[next[from]++] = to; });

  Graph result;
  auto first = with_repeats.begin();
  for (index_t vertex = 0; vertex < vertices; ++vertex) {
    const auto last = with_repeats.begin() + next[vertex];
    std::sort(first, last);
    std::unique_copy(first, last, std::back_inserter(result.target));
    result.start.push_back(std::ssize(result.target));
    first = last;
  }
  return result;
}

}  // namespace spargo::detail
