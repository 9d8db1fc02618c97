#include "precond/amg/prolongator.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/blocks.hpp"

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
  // Blocks that are too large for their kernels are listed entry by entry.
  const bool has_blocks = std::max(fine.node_size, fine.modes) <= largest_block;
  const int height = has_blocks ? 1 : fine.node_size, width = has_blocks ? 1 : fine.modes;
  const auto rows = static_cast<index_t>(aggregates.of_node.size() * height);
  const Buffer<offset_t> row_start(queue, offset_t{rows} + 1);
  const StructurePtr listed = with_type(fine.vectors.type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(ProlongatorKernels<V>, measure_tentative), row_start.size(), rows, height,
           width, aggregates.count, aggregates.of_node, row_start);
    exclusive_scan(row_start);
    const Buffer<index_t> column(queue, row_start.read(rows));
    launch(queue, SPARGO_KERNEL(ProlongatorKernels<V>, list_tentative), rows, rows, height, width,
           aggregates.of_node, row_start, column);
    return std::make_shared<Structure>(offset_t{aggregates.count} * width, row_start, column);
  });
  return has_blocks ? in_blocks(listed, fine.node_size, fine.modes) : listed;
}

Tentative tentative(const StructurePtr& structure, const Aggregates& aggregates, const NearNullSpace& fine) {
  const auto [values, coarse] =
      orthonormal_modes(structure->row_start(), structure->entries(), aggregates, fine);
  return {std::make_shared<Matrix>(structure, values), coarse};
}

std::pair<Array, NearNullSpace> orthonormal_modes(const Buffer<offset_t>& row_start, offset_t entries,
                                                  const Aggregates& aggregates, const NearNullSpace& fine) {
  const QueuePtr& queue = row_start.queue();
  const offset_t cols = offset_t{aggregates.count} * fine.modes;
  const Type type = fine.vectors.type;
  const Array values = make_array(queue, type, entries);
  const NearNullSpace coarse{fine.modes, fine.modes, make_array(queue, type, cols * fine.modes),
                             make_array(queue, real_of(type), cols)};
  with_type(type, [&]<class V>() {
    const auto tiny = static_cast<RealOf<V>>(64 * epsilon_of(type));
    const auto with_arguments = [&](const auto& call) {
      call(arg<"count">(aggregates.count), arg<"node_size">(fine.node_size), arg<"modes">(fine.modes),
           arg<"tiny">(tiny), arg<"start">(aggregates.start), arg<"members">(aggregates.members),
           arg<"row_start">(row_start), arg<"fine">(buffer_of<V>(fine.vectors)),
           arg<"fine_scale">(buffer_of<RealOf<V>>(fine.scale)), arg<"q">(buffer_of<V>(values)),
           arg<"coarse">(buffer_of<V>(coarse.vectors)),
           arg<"coarse_scale">(buffer_of<RealOf<V>>(coarse.scale)));
    };
    if (fine.modes == 1 || aggregates.count == 0 || !queue->context().capabilities().has_warps)
      return with_arguments([&](const auto&... named) {
        launch(queue, SPARGO_VECTORISED_KERNEL(ProlongatorKernels<V>, orthonormalise), aggregates.count,
               named...);
      });
    constexpr int group = 32;
    Module& kernels = module_for(queue->context(), ProlongatorKernels<V>::file, type,
                                 group_shape(group, 32) + "#define SHARES_AGGREGATE\n");
    with_arguments([&](const auto&... named) {
      queue->launch(kernels.kernel("orthonormalise"),
                    Grid{std::min<offset_t>(aggregates.count, most_groups), group},
                    arguments_for({ProlongatorKernels<V>::file, "orthonormalise"}, named...));
    });
  });
  return {values, coarse};
}

MatrixPtr filtered_smoother(const Matrix& matrix, const Array& inverse, double omega,
                            const StructurePtr& kept, const NearNullSpace& fine) {
  const Structure& all = *matrix.structure();
  const Array values = make_array(matrix.queue(), matrix.type(), kept->entries());
  // On a GPU neighbouring threads must write to neighbouring places, so 2^shift of them share a row.
  int shift = 0;
  if (!matrix.queue()->context().is_host()) shift = kept->entries() < offset_t{32} * all.rows() ? 2 : 5;
  with_type(values.type, [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(ProlongatorKernels<V>, filter_smoother),
           offset_t{all.rows()} << shift, arg<"rows">(all.rows()), arg<"shift">(shift),
           arg<"keeps_all">(int{kept.get() == &all}), arg<"omega">(static_cast<RealOf<V>>(omega)),
           arg<"row_start">(all.row_start()), arg<"column">(all.column()), arg<"value">(matrix.values()),
           arg<"inverse">(inverse), arg<"mode">(fine.vectors), arg<"kept_start">(kept->row_start()),
           arg<"kept_column">(kept->column()), arg<"smoother">(values));
  });
  return std::make_shared<Matrix>(kept, values);
}

}  // namespace spargo::detail
