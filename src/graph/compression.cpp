#include "graph/compression.hpp"

#include "graph/hash.hpp"

namespace spargo::detail {

CompressedGraph compressed(TaskTeam& team, const GraphView& pattern) {
  const index_t vertices = pattern.vertices();
  HostVector<std::uint64_t> checksum(vertices);
  for_each_vertex(team, vertices, [&](index_t v) {
    std::uint64_t sum = scrambled(v);
    for (const index_t u : pattern.neighbours(v)) sum += u == v ? 0 : scrambled(u);
    checksum[v] = sum;
  });
  HostVector<index_t> first_alike(vertices);
  for_each_vertex(team, vertices, [&](index_t v) {
    first_alike[v] = v;
    for (const index_t u : pattern.neighbours(v)) {
      if (u >= v) break;
      if (checksum[u] != checksum[v]) continue;
      first_alike[v] = u;
      break;
    }
  });

  CompressedGraph result{{}, HostVector<index_t>(vertices)};
  HostVector<index_t> first_member(vertices), number_if_first(vertices);
  HostVector<index_t>& weight = result.graph.weight;
  weight.assign(vertices, 0);
  index_t count = 0;
  for (index_t v = 0; v < vertices; ++v) {
    const bool is_first = first_alike[v] == v;
    number_if_first[v] = is_first ? count : -1;
    if (is_first) first_member[count++] = v;
    result.vertex_of[v] = number_if_first[first_alike[v]];
    ++weight[result.vertex_of[v]];
  }
  weight.resize(count);

  // A vertex that is adjacent to one member of a set is adjacent to all, so the first can stand for them.
  const auto write = [&](index_t k, index_t* out) {
    for (const index_t u : pattern.neighbours(first_member[k])) {
      *out = count == vertices ? u : number_if_first[u];
      out += *out >= 0 && *out != k;
    }
    return out;
  };
  const auto degree = [&](index_t k) { return std::ssize(pattern.neighbours(first_member[k])); };
  offset_t edges = 0;
  for (index_t k = 0; k < count; ++k) edges += degree(k);
  fill_lists(team, result.graph, edges, degree, [&] { return write; });
  return result;
}

// Freivalds' test: xᵀ A y = yᵀ A x for vectors that look random.
bool is_symmetric(const GraphView& pattern) {
  const auto second = [](std::uint64_t first) { return first << 29 | first >> 35; };
  const int parts = threads_for(pattern.edges() / 12);
  std::atomic<std::uint64_t> difference = 0;
  parallel_parts(parts, [&](int part) {
    const Share share{part, parts};
    std::uint64_t own = 0;
    for (offset_t i = share.begin(pattern.vertices()); i < share.end(pattern.vertices()); ++i) {
      std::uint64_t x = 0, y = 0;
      for (const index_t j : pattern.neighbours(static_cast<index_t>(i))) {
        x += scrambled(j);
        y += second(scrambled(j));
      }
      own += scrambled(i) * y - second(scrambled(i)) * x;
    }
    difference += own;
  });
  return difference == 0;
}

}  // namespace spargo::detail
