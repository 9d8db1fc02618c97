#include "precond/amg/scalar_prolongator.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/product.hpp"

namespace spargo::dialect {
template <class V>
struct ScalarProlongatorKernels {
  SPARGO_KERNEL_FILE("precond/amg/scalar_prolongator", V);
#include "precond/amg/scalar_prolongator.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::ScalarProlongatorKernels;

StructurePtr scalar_prolongator_structure(const Structure& matrix, const Aggregates& aggregates,
                                          const NearNullSpace& fine) {
  const QueuePtr& queue = matrix.queue();
  if (queue->context().is_host())
    return product_structure(*aggregates.strong, *tentative_structure(aggregates, fine),
                             size_of(fine.vectors.type));

  const index_t rows = matrix.rows();
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);
  const auto list = [&](const Buffer<index_t>& column) {
    launch(queue, SPARGO_KERNEL(ScalarProlongatorKernels<float>, list_aggregates), rows, rows,
           aggregates.count, matrix.row_start(), matrix.column(), aggregates.is_strong, aggregates.of_node,
           start, column);
  };
  list({});
  exclusive_scan(start);
  const Buffer<index_t> column(queue, start.read(rows));
  list(column);
  return std::make_shared<Structure>(aggregates.count, start, column);
}

Tentative scalar_prolongator(const StructurePtr& structure, const Matrix& matrix,
                             const Aggregates& aggregates, const Array& inverse, double omega,
                             const NearNullSpace& fine) {
  const QueuePtr& queue = matrix.queue();
  const Type type = matrix.type();
  const NearNullSpace coarse{1, 1, make_array(queue, type, aggregates.count),
                             make_array(queue, real_of(type), aggregates.count)};
  with_type(type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(ScalarProlongatorKernels<V>, measure_aggregates), aggregates.count,
           aggregates.count, aggregates.start, aggregates.members, fine.vectors, fine.scale, coarse.vectors,
           coarse.scale);
  });
  return {std::make_shared<Matrix>(structure, smoothed_mode(*structure, matrix, aggregates, inverse, omega,
                                                            fine.vectors, coarse.vectors)),
          coarse};
}

Array smoothed_mode(const Structure& structure, const Matrix& matrix, const Aggregates& aggregates,
                    const Array& inverse, double omega, const Array& mode, const Array& norms) {
  const Structure& all = *matrix.structure();
  Array values = make_array(matrix.queue(), matrix.type(), structure.entries());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_VECTORISED_KERNEL(ScalarProlongatorKernels<V>, smooth_mode), all.rows(),
           arg<"rows">(all.rows()), arg<"omega">(static_cast<dialect::RealOf<V>>(omega)),
           arg<"row_start">(all.row_start()), arg<"column">(all.column()), arg<"value">(matrix.values()),
           arg<"is_strong">(aggregates.is_strong), arg<"aggregate">(aggregates.of_node),
           arg<"inverse">(inverse), arg<"mode">(mode), arg<"norm">(norms),
           arg<"start">(structure.row_start()), arg<"listed">(structure.column()),
           arg<"prolongator">(values));
  });
  return values;
}

}  // namespace spargo::detail
