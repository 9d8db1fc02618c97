#include "assembled.hpp"
#include "graph/strong_components.hpp"
#include "sparse/matrix.hpp"

#include <omp.h>

namespace spargo::test {
namespace {

detail::FillOrdering ordered(const Triplets& matrix, const detail::OrderingRequest& request) {
  const SparseMatrix<double> A = matrix.on<double>(Device("cpu"));
  return find_fill_ordering(graph_of(*detail::Access::inner(A)->structure()), request, nullptr);
}

Triplets with_edges(int vertices, int edges, const std::function<std::pair<int, int>(int)>& edge) {
  Triplets graph{vertices, vertices};
  for (int k = 0; k < edges; ++k) graph.add(edge(k).first, edge(k).second, 1);
  return graph;
}

TEST(FillOrderings, OrderAnyGraphAndCountItsFill) {
  std::mt19937 random(51);
  const std::vector<Triplets> graphs = {
      with_edges(3000, 0, {}),
      with_edges(3000, 3000, [](int k) { return std::pair(k, k / 500); }),
      with_edges(3000, 3000, [](int k) { return std::pair(k, k / 2); }),
      with_edges(3000, 9000, [](int k) { return std::pair(k / 3, k / 30 * 10 + k % 7); }),
      with_edges(700, 200000, [](int k) { return std::pair(k % 700, k % 699); }),
      random_system(2500, false, false, random),
      generated("elasticity3d:10"),
      bordered(conduction(50).stiffness, true)};
  for (const Triplets& graph : graphs) {
    for (const Ordering method : {Ordering::automatic, Ordering::amd, Ordering::nd}) {
      const detail::FillOrdering found = ordered(graph, {method});
      const std::vector<int> order(found.vertex.begin(), found.vertex.end());
      std::vector<int> sorted = order;
      std::ranges::sort(sorted);
      ASSERT_EQ(sorted, detail::identity_permutation(graph.rows));
      EXPECT_EQ(found.nonzeros, ordered(graph, {Ordering::natural, order}).nonzeros);
    }
  }
}

TEST(FillOrderings, ATreeGetsNoFillAndDissectionBeatsMinimumDegreeOnACube) {
  EXPECT_EQ(ordered(with_edges(40000, 40000, [](int k) { return std::pair(k, k / 3); }), {}).nonzeros, 79999);
  const Triplets cube = generated("cloud:28");
  const detail::FillOrdering chosen = ordered(cube, {});
  EXPECT_EQ(chosen.method, Ordering::nd);
  EXPECT_LT(chosen.multiplications, 0.7 * ordered(cube, {Ordering::amd}).multiplications);
}

TEST(FillOrderings, DoNotDependOnTheThreads) {
  const Triplets mesh = conduction(200).stiffness;
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const auto alone = ordered(mesh, {Ordering::nd}).vertex;
  omp_set_num_threads(5);
  EXPECT_TRUE(ordered(mesh, {Ordering::nd}).vertex == alone);
  omp_set_num_threads(threads);
}

TEST(StrongComponents, AreTheSetsThatReachEachOther) {
  constexpr int n = 40;
  std::mt19937 random(52);
  for (int round = 0; round < 50; ++round) {
    detail::Graph graph;
    std::vector reaches(n, std::vector<bool>(n));
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        reaches[i][j] = i == j || random() % 30 == 0;
        if (reaches[i][j]) graph.target.push_back(j);
      }
      graph.start.push_back(std::ssize(graph.target));
    }
    for (int k = 0; k < n; ++k)
      for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) reaches[i][j] = reaches[i][j] || (reaches[i][k] && reaches[k][j]);
    const std::vector<int> component = strong_components(graph.view(), detail::identity_permutation(n));
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        ASSERT_EQ(component[i] == component[j], reaches[i][j] && reaches[j][i]);
        ASSERT_TRUE(!reaches[i][j] || component[j] <= component[i]);
      }
    }
  }
}

}  // namespace
}  // namespace spargo::test
