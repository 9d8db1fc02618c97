#include "graph/minimum_degree.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

namespace spargo::detail {

std::vector<index_t> approximate_minimum_degree(const GraphView& graph) {
  const index_t vertices = graph.vertices();
  if (vertices == 0) return {};
  Eigen::SparseMatrix<char> pattern(vertices, vertices);
  pattern.resizeNonZeros(graph.edges());
  std::ranges::copy(graph.start, pattern.outerIndexPtr());
  std::ranges::copy(graph.target, pattern.innerIndexPtr());
  Eigen::PermutationMatrix<Eigen::Dynamic> permutation;
  Eigen::internal::minimum_degree_ordering(pattern, permutation);
  return {permutation.indices().begin(), permutation.indices().end()};
}

}  // namespace spargo::detail
