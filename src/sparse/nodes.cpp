#include "sparse/nodes.hpp"

#include "kernels/launch.hpp"

namespace spargo::dialect {
template <class V>
struct NodeKernels {
  SPARGO_KERNEL_FILE("sparse/nodes", V);
#include "sparse/nodes.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

/// The largest size for which the rows of each node have the same columns.
template <class Kernels>
int node_size_by_pattern(const Structure& structure) {
  const index_t rows = structure.rows();
  const auto flags = Buffer<int>::zeros(structure.queue(), LARGEST_NODE + 1);
  launch(structure.queue(), SPARGO_KERNEL(Kernels, find_mixed_sizes), rows, rows, structure.row_start(),
         structure.column(), flags);
  const std::vector<int> is_mixed = flags.to_host();
  const bool has_like_rows = is_mixed[0] != 0;
  if (!has_like_rows) return 1;
  for (int size = LARGEST_NODE; size > 1; --size)
    if (!is_mixed[size] && rows % size == 0) return size;
  return 1;
}

/// The largest size for which, in most rows of a sample, a translation along one axis causes no force along
/// another.
template <class Kernels>
int node_size_by_values(const Matrix& matrix) {
  const Structure& structure = *matrix.structure();
  const int samples = std::min(structure.rows(), 256);
  const auto tally = Buffer<int>::zeros(matrix.queue(), LARGEST_NODE + 1);
  launch(matrix.queue(), SPARGO_KERNEL(Kernels, vote_by_translations), samples * (LARGEST_NODE - 1), samples,
         structure.rows(), structure.row_start(), structure.column(), matrix.values(), tally);
  const std::vector<int> votes = tally.to_host();
  for (int size = LARGEST_NODE; size > 1; --size)
    if (votes[size] > 0) return size;
  return 1;
}

}  // namespace

int unknowns_per_node(const Matrix& matrix, bool hermitian) {
  return with_type(matrix.type(), [&]<class V>() {
    using Kernels = dialect::NodeKernels<V>;
    const int size = node_size_by_pattern<Kernels>(*matrix.structure());
    // Where zeros were dropped, only the values tell. Those of central convection would cancel too.
    return size == 1 && hermitian ? node_size_by_values<Kernels>(matrix) : size;
  });
}

}  // namespace spargo::detail
