#include "graph/subgraph.hpp"

#include "graph/elimination_tree.hpp"
#include "graph/independent_set.hpp"
#include "sparse/matrix.hpp"
#include "support.hpp"

namespace spargo::test {
namespace {

using detail::Graph, detail::GraphView;

Graph random_graph(int vertices, double degree, std::mt19937& random) {
  Graph graph;
  for (int i = 0; i < vertices; ++i) {
    for (int j = 0; j < vertices; ++j)
      if (std::bernoulli_distribution(std::min(degree / vertices, 1.0))(random)) graph.target.push_back(j);
    graph.start.push_back(std::ssize(graph.target));
  }
  return graph;
}

bool has_edge(const GraphView& graph, int from, int to) {
  return std::ranges::binary_search(graph.neighbours(from), to);
}

/// The fewest edges from any of the sources, or the number of vertices where there is no path.
std::vector<int> distances_from(const GraphView& graph, const std::vector<int>& sources) {
  const int n = graph.vertices();
  std::vector<int> distance(n, n);
  for (const int source : sources) distance[source] = 0;
  for (int round = 0; round < n; ++round)
    for (int i = 0; i < n; ++i)
      for (const int j : graph.neighbours(i)) distance[j] = std::min(distance[j], distance[i] + 1);
  return distance;
}

TEST(Graphs, OverlapHasAllThatIsWithinSoManyEdges) {
  std::mt19937 random(70);
  const Graph graph = random_graph(80, 1.5, random);
  const std::vector<int> distance = distances_from(graph.view(), {30, 31, 32, 33});
  for (const int layers : {0, 1, 2, 5, 79}) {
    std::vector<int> wanted;
    for (int vertex = 0; vertex < 80; ++vertex)
      if (distance[vertex] <= layers) wanted.push_back(vertex);
    EXPECT_EQ(detail::with_overlap(graph.view(), 30, 34, layers), wanted);
  }
}

TEST(Graphs, AnInducedSubgraphHasTheEdgesBetweenItsVertices) {
  std::mt19937 random(71);
  const Graph graph = random_graph(40, 12, random);
  const std::vector<int> vertices = {0, 3, 4, 17, 22, 38};
  const detail::Subgraph part = detail::induced_subgraph(graph.view(), vertices);
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 6; ++j)
      EXPECT_EQ(has_edge(part.graph.view(), i, j), has_edge(graph.view(), vertices[i], vertices[j]));
  ASSERT_FALSE(part.edge.empty());
  for (std::size_t k = 0; k < part.edge.size(); ++k)
    EXPECT_EQ(graph.target[part.edge[k]], vertices[part.graph.target[k]]);
}

TEST(Graphs, SymmetrisingMovesTheColumnsFirst) {
  std::mt19937 random(72);
  const Graph graph = random_graph(30, 3, random);
  std::vector<int> new_column = detail::identity_permutation(30);
  std::ranges::shuffle(new_column, random);
  const std::vector<int> old_column = detail::inverse_permutation(new_column);
  const Graph both_ways = detail::symmetrised(graph.view(), old_column);
  for (int i = 0; i < 30; ++i)
    for (int j = 0; j < 30; ++j)
      EXPECT_EQ(std::ranges::count(both_ways.view().neighbours(i), j),
                has_edge(graph.view(), i, old_column[j]) || has_edge(graph.view(), j, old_column[i]));
}

TEST(Graphs, PostorderKeepsEachSubtreeTogether) {
  // 3 is the parent of 0 and 2, and 4 that of 1. Both are roots.
  const std::vector<int> order =
      detail::inverse_permutation(detail::places_in_postorder(std::vector{3, 4, 3, -1, -1}));
  EXPECT_EQ(order, (std::vector{0, 2, 3, 1, 4}));
}

ON_EVERY_DEVICE(IndependentSets);

TEST_P(IndependentSets, MembersAreOverTwoEdgesApartAndCoverAll) {
  std::mt19937 random(73);
  const Graph without_loops = detail::symmetrised(random_graph(120, 1.2, random).view(), {});
  Graph graph;
  for (int v = 0; v < 120; ++v) {
    std::ranges::set_union(without_loops.view().neighbours(v), std::array{v},
                           std::back_inserter(graph.target));
    graph.start.push_back(std::ssize(graph.target));
  }
  const auto structure = detail::structure_from(graph, detail::Access::queue(device()));
  const auto found = detail::distance2_independent_set(structure->row_start(), structure->column());
  const std::vector<std::int64_t> is_member = found.is_member.to_host();
  std::vector<int> members;
  for (int vertex = 0; vertex < 120; ++vertex)
    if (is_member[vertex]) members.push_back(vertex);
  for (const int member : members) {
    const std::vector<int> distance = distances_from(graph.view(), {member});
    for (const int other : members) EXPECT_TRUE(other == member || distance[other] > 2);
  }
  const std::vector<int> distance = distances_from(graph.view(), members);
  const std::vector<int> adjacent = found.adjacent_member.to_host();
  for (int vertex = 0; vertex < 120; ++vertex) {
    EXPECT_EQ(distance[vertex] <= 2, graph.view().neighbours(vertex).size() > 1);
    EXPECT_EQ(adjacent[vertex] >= 0, distance[vertex] <= 1);
  }
}

}  // namespace
}  // namespace spargo::test
