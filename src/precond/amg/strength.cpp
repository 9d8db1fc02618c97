#include "precond/amg/strength.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
template <class V>
struct StrengthKernels {
  SPARGO_KERNEL_FILE("precond/amg/strength", V);
#include "precond/amg/strength.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

StrengthGraph strong_connections(const Matrix& matrix, const Term& diagonal, double threshold,
                                 const GhostVertices& ghosts) {
  const Structure& all = *matrix.structure();
  const QueuePtr& queue = matrix.queue();
  const index_t rows = all.rows();
  const Array weight = evaluated(queue, where(diagonal, 1.0 / sqrt(diagonal), 0.0));
  const Array strongest = make_array(queue, weight.type, rows);
  const Buffer<float> strength(queue, all.entries());
  const Buffer<u8> is_strong(queue, all.entries());
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);

  return with_type(matrix.type(), [&]<class V>() -> StrengthGraph {
    using Kernels = dialect::StrengthKernels<V>;
    launch(queue, SPARGO_KERNEL(Kernels, find_strongest), rows, rows, all.row_start(), all.column(),
           matrix.values(), weight, strongest);
    ghosts.refresh(strongest);
    launch(queue, SPARGO_KERNEL(Kernels, mark_strong), rows, arg<"rows">(rows),
           arg<"threshold">(static_cast<dialect::RealOf<V>>(threshold)), arg<"row_start">(all.row_start()),
           arg<"column">(all.column()), arg<"value">(matrix.values()), arg<"weight">(weight),
           arg<"strongest">(strongest), arg<"strength">(strength), arg<"flag">(is_strong),
           arg<"count">(start));
    exclusive_scan(start);
    const offset_t count = start.read(rows);
    if (count == all.entries()) return {matrix.structure(), strength, is_strong};

    const Buffer<index_t> column(queue, count);
    launch(queue, SPARGO_KERNEL(Kernels, list_strong), rows, rows, all.row_start(), all.column(), is_strong,
           start, column);
    return {std::make_shared<Structure>(rows, start, column), strength, is_strong};
  });
}

}  // namespace spargo::detail
