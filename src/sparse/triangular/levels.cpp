#include "sparse/triangular/levels.hpp"

#include "kernels/launch.hpp"

namespace spargo::dialect {
struct DependencyKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/triangular/dependencies", f32);
#include "kernels/search.kernel"

#include "sparse/triangular/dependencies.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

// Each gives the number of levels.

int in_one_sweep(const Dependencies& of, int* level) {
  for (index_t turn = 0; turn < of.rows; ++turn) {
    const index_t row = of.upper ? of.rows - 1 - turn : turn;
    int highest = 0;
    for (const index_t other : std::span(of.column.data() + of.first.data()[row], of.length.data()[row]))
      highest = std::max(highest, level[other]);
    level[row] = highest + 1;
  }
  return *std::max_element(level, level + of.rows);
}

int by_sync_free(Module& kernels, const Dependencies& of, const Buffer<int>& level) {
  of.queue()->launch(kernels.kernel("wait_for_levels"),
                     divide_up(of.rows, of.queue()->context().capabilities().tuning.group_size),
                     arguments_of(of.rows, of.upper, of.first, of.length, of.column, level));
  return level.read(offset_t{of.rows} + 1);
}

int level_by_level(Module& kernels, const Structure& structure, const Dependencies& of,
                   const Buffer<int>& level) {
  const QueuePtr& queue = of.queue();
  const Dependencies dependents(*structure.transposed().structure,
                                of.upper ? Triangle::lower : Triangle::upper);
  const Buffer<int> held(queue, of.rows), found(queue, of.rows), front = Buffer<int>::zeros(queue, 4);
  const offset_t groups = groups_for(queue->context(), of.rows);
  queue->launch(kernels.kernel("start_levels"), groups, arguments_of(of.rows, of.length, held, found, front));
  const Arguments arguments =
      arguments_of(dependents.first, dependents.length, dependents.column, held, found, front, level);
  const offset_t resident = offset_t{2} * queue->context().capabilities().compute_units;
  int batch = 1;
  do {
    for (int k = 0; k < batch; ++k) {
      queue->launch(kernels.kernel("release_thin_levels"), 1, arguments);
      queue->launch(kernels.kernel("release_wide_level"), std::min(groups, resident), arguments);
    }
    batch = std::min(2 * batch, 64);
  } while (front.read(1) < of.rows);
  return level.read(found.read(of.rows - 1));
}

}  // namespace

Dependencies::Dependencies(const Structure& structure, Triangle triangle)
    : upper(triangle == Triangle::upper),
      rows(structure.rows()),
      row_start(structure.row_start()),
      column(structure.column()),
      first(queue(), rows),
      length(queue(), rows) {
  launch(queue(), SPARGO_KERNEL(dialect::DependencyKernels, find_dependencies), rows, rows, upper, row_start,
         column, first, length);
}

Levels find_levels(const Structure& structure, const Dependencies& dependencies) {
  Context& context = structure.queue()->context();
  const auto level = Buffer<int>::zeros(structure.queue(), offset_t{structure.rows()} + 2);
  if (structure.rows() == 0) return {level, 0};
  if (context.is_host()) return {level, in_one_sweep(dependencies, level.data())};
  Module& kernels = module_for(context, "sparse/triangular/levels", Type::f32);
  return {level, context.capabilities().groups_may_wait
                     ? by_sync_free(kernels, dependencies, level)
                     : level_by_level(kernels, structure, dependencies, level)};
}

}  // namespace spargo::detail
