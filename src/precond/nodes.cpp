#include "kernels/launch.hpp"
#include "precond/precond.hpp"

namespace spargo::dialect {
template <class V>
struct NodeKernels {
  SPARGO_KERNEL_FILE("precond/nodes", V);
#include "precond/nodes.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

int unknowns_per_node(const Matrix& matrix, bool hermitian) {
  const Structure& structure = *matrix.structure();
  const QueuePtr& queue = matrix.queue();
  const index_t rows = structure.rows();
  return with_type(matrix.type(), [&]<class V>() {
    using Kernels = dialect::NodeKernels<V>;
    const auto flags = Buffer<int>::zeros(queue, LARGEST_NODE + 1);
    launch(queue, SPARGO_KERNEL(Kernels, find_mixed_sizes), rows, rows, structure.row_start(),
           structure.column(), flags);
    const std::vector<int> mixed = flags.to_host();
    for (int size = LARGEST_NODE; size > 1; --size)
      if (mixed[0] && !mixed[size] && rows % size == 0) return size;

    // Where zeros were dropped, only the values tell. Those of central convection would cancel too.
    if (!hermitian) return 1;
    const int samples = std::min(rows, 256);
    const auto tally = Buffer<int>::zeros(queue, LARGEST_NODE + 1);
    launch(queue, SPARGO_KERNEL(Kernels, vote_by_translations), samples * (LARGEST_NODE - 1), samples, rows,
           structure.row_start(), structure.column(), matrix.values(), tally);
    const std::vector<int> votes = tally.to_host();
    int size = LARGEST_NODE;
    while (size > 1 && votes[size] <= 0) --size;
    return size;
  });
}

}  // namespace spargo::detail
