#include "core/threads.hpp"
#include "graph/graph.hpp"
#include "graph/hash.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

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

/// For each vertex, whether the checksum of its edges out differs from that of its edges in.
std::vector<char> unbalanced_vertices(const GraphView& graph, int parts) {
  std::vector<std::vector<std::uint64_t>> differences(parts);
  parallel_tasks(parts, [&](offset_t part) {
    std::vector<std::uint64_t>& own = differences[part];
    own.resize(graph.vertices());
    const Share share{static_cast<int>(part), parts};
    for (offset_t v = share.begin(graph.vertices()); v < share.end(graph.vertices()); ++v) {
      std::uint64_t out = 0;
      for (const index_t u : graph.neighbours(static_cast<index_t>(v))) {
        out += scrambled(u);
        own[u] -= scrambled(v);
      }
      own[v] += out;
    }
  });
  std::vector<char> is_unbalanced(graph.vertices());
  parallel_for(graph.vertices(), parts, [&](offset_t v) {
    std::uint64_t difference = 0;
    for (const auto& own : differences) difference += own[v];
    is_unbalanced[v] = static_cast<char>(difference != 0);
  });
  return is_unbalanced;
}

/// Assembly often drops a few entries that cancel on one side only. Both ends of such an edge are unbalanced,
/// so no others need be looked up. Nothing where there are many.
std::optional<Graph> with_few_mirrors_added(const GraphView& graph) {
  const int threads = threads_for(graph.edges() / 12);
  const std::vector<char> is_unbalanced = unbalanced_vertices(graph, threads);
  if (std::ranges::count(is_unbalanced, 1) > graph.vertices() / 10) return std::nullopt;
  std::vector<std::pair<index_t, index_t>> missing;
  for (index_t v = 0; v < graph.vertices(); ++v) {
    if (!is_unbalanced[v]) continue;
    for (const index_t u : graph.neighbours(v))
      if (is_unbalanced[u] && !std::ranges::binary_search(graph.neighbours(u), v)) missing.emplace_back(u, v);
  }
  std::ranges::sort(missing);

  Graph result{std::vector<offset_t>(graph.start.size()),
               std::vector<index_t>(graph.edges() + missing.size())};
  for (const auto& edge : missing) ++result.start[edge.first + 1];
  std::partial_sum(result.start.begin(), result.start.end(), result.start.begin());
  std::ranges::transform(result.start, graph.start, result.start.begin(), std::plus());
  parallel_for(graph.vertices(), threads, [&](offset_t v) {
    index_t *const first = result.target.data() + result.start[v], *const end = result.target.data() +
                                                                                result.start[v + 1];
    index_t* out = std::ranges::copy(graph.neighbours(static_cast<index_t>(v)), first).out;
    if (out == end) return;
    for (offset_t k = result.start[v] - graph.start[v]; out != end; ++k) *out++ = missing[k].second;
    std::sort(first, end);
  });
  return result;
}

}  // namespace

Graph symmetrised(const GraphView& graph, std::span<const index_t> column_of_row) {
  constexpr offset_t edges_worth_a_try = 100000;
  if (column_of_row.empty() && graph.edges() >= edges_worth_a_try)
    if (std::optional<Graph> result = with_few_mirrors_added(graph)) return std::move(*result);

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
