#include "graph/graph.hpp"

#include <algorithm>
#include <numeric>

namespace spargo::detail {
namespace {

/// Column j of the square pattern becomes row new_row[j], or row j where that is empty.
Graph transpose_of(const GraphView& graph, std::span<const index_t> new_row) {
  const auto row_for = [&](index_t j) { return new_row.empty() ? j : new_row[j]; };
  Graph result{std::vector<offset_t>(graph.start.size()), std::vector<index_t>(graph.edges())};
  for (const index_t j : graph.target) ++result.start[row_for(j)];
  std::partial_sum(result.start.begin(), result.start.end(), result.start.begin());
  for (index_t i = graph.vertices() - 1; i >= 0; --i)
    for (const index_t j : graph.neighbours(i)) result.target[--result.start[row_for(j)]] = i;
  return result;
}

}  // namespace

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

Graph symmetrised(const GraphView& graph, std::span<const index_t> column_of_row) {
  const index_t vertices = graph.vertices();
  const Graph transpose = transpose_of(
      graph, column_of_row.empty() ? std::vector<index_t>() : inverse_permutation(column_of_row));
  // Moving the columns has left the rows out of order, and transposing again sorts them.
  const Graph moved = column_of_row.empty() ? Graph() : transpose_of(transpose.view(), {});
  const GraphView rows = column_of_row.empty() ? graph : moved.view();

  Graph result{std::vector<offset_t>(offset_t{vertices} + 1), std::vector<index_t>(2 * graph.edges())};
  index_t* out = result.target.data();
  for (index_t v = 0; v < vertices; ++v) {
    out = std::ranges::set_union(rows.neighbours(v), transpose.view().neighbours(v), out).out;
    result.start[v + 1] = out - result.target.data();
  }
  result.target.resize(result.start.back());
  return result;
}

}  // namespace spargo::detail
