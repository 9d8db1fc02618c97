// Vaněk, Mandel and Brezina, 1996.

#include "precond/amg/prolongator.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
template <class V>
struct ProlongatorKernels {
  SPARGO_KERNEL_FILE("precond/amg/prolongator", V);
#include "precond/amg/prolongator.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::ProlongatorKernels, dialect::RealOf;

StructurePtr tentative_structure(const Aggregates& aggregates, const NearNullSpace& fine) {
  const QueuePtr& queue = aggregates.of_node.queue();
  const auto rows = static_cast<index_t>(fine.scale.size);
  const Buffer<offset_t> row_start(queue, offset_t{rows} + 1);
  return with_type(fine.vectors.type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(ProlongatorKernels<V>, measure_tentative), row_start.size(), rows, fine.block,
           fine.modes, aggregates.count, aggregates.of_node, row_start);
    exclusive_scan(row_start);
    const Buffer<index_t> column(queue, row_start.read(rows));
    launch(queue, SPARGO_KERNEL(ProlongatorKernels<V>, list_tentative), rows, rows, fine.block, fine.modes,
           aggregates.of_node, row_start, column);
    return std::make_shared<Structure>(offset_t{aggregates.count} * fine.modes, row_start, column);
  });
}

Tentative tentative(const StructurePtr& structure, const Aggregates& aggregates, const NearNullSpace& fine) {
  const QueuePtr& queue = structure->queue();
  const Type type = fine.vectors.type;
  const Array values = make_array(queue, type, structure->entries());
  const NearNullSpace coarse{fine.modes, fine.modes,
                             make_array(queue, type, offset_t{structure->cols()} * fine.modes),
                             make_array(queue, real_of(type), structure->cols())};
  with_type(type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(ProlongatorKernels<V>, orthonormalise), aggregates.count, aggregates.count,
           fine.block, fine.modes, static_cast<RealOf<V>>(64 * epsilon_of(type)), aggregates.start,
           aggregates.members, structure->row_start(), fine.vectors, fine.scale, values, coarse.vectors,
           coarse.scale);
  });
  return {std::make_shared<Matrix>(structure, values), coarse};
}

MatrixPtr filtered_smoother(const Matrix& matrix, const Array& inverse, double omega,
                            const StructurePtr& kept, const NearNullSpace& fine) {
  const Structure& all = *matrix.structure();
  const Array values = make_array(matrix.queue(), matrix.type(), kept->entries());
  // On a GPU neighbouring threads must write to neighbouring places.
  const int shift = matrix.queue()->context().is_host()           ? 0
                    : kept->entries() < offset_t{32} * all.rows() ? 2
                                                                  : 5;
  with_type(values.type, [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(ProlongatorKernels<V>, filter_smoother),
           offset_t{all.rows()} << shift, all.rows(), shift, int{kept.get() == &all},
           static_cast<RealOf<V>>(omega), all.row_start(), all.column(), matrix.values(), inverse,
           fine.vectors, kept->row_start(), kept->column(), values);
  });
  return std::make_shared<Matrix>(kept, values);
}

}  // namespace spargo::detail
