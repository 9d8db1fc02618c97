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

}  // namespace spargo::detail
