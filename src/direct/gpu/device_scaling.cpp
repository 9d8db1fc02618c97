#include "direct/gpu/device_scaling.hpp"

#include "direct/wide_columns.hpp"

namespace spargo::dialect {
template <class V>
struct EquilibrationKernels {
  SPARGO_KERNEL_FILE("direct/sizes direct/gpu/equilibration", V);
#include "direct/sizes.kernel"
  // The second file needs the first.
#include "direct/gpu/equilibration.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

Buffer<double> unit_scales(const QueuePtr& queue, offset_t rows) {
  return buffer_of<double>(constant_array(queue, Type::f64, rows, 1));
}

Buffer<double> copy_of_scales(const Buffer<double>& scales) {
  return buffer_of<double>(evaluated(scales.queue(), as_array(scales)));
}

}  // namespace

DeviceScales scales_for_diagonal(const Array& diagonal) {
  const QueuePtr& queue = queue_of(diagonal);
  const auto rows = static_cast<index_t>(diagonal.size);
  const Buffer<double> scale = unit_scales(queue, rows);
  const Buffer<int> largest(queue, rows), is_far_off(queue, 1);
  with_double_of(diagonal.type, [&]<class W>() {
    using Kernels = dialect::EquilibrationKernels<KernelValue<W>>;
    launch(queue, SPARGO_KERNEL(Kernels, measure_diagonal), rows, rows, diagonal, largest);
    launch(queue, SPARGO_KERNEL(Kernels, rescale_lines), rows, rows, largest, scale, is_far_off);
  });
  return {scale, scale};
}

DeviceScales equilibrated(const Matrix& matrix, bool keeps_symmetry, const DeviceScales* start) {
  const QueuePtr& queue = matrix.queue();
  const Structure& structure = *matrix.structure();
  const index_t rows = structure.rows();
  const int threads = threads_on_row(structure);
  const auto first_scales = [&](int side) {
    return start ? copy_of_scales(start->of(side)) : unit_scales(queue, rows);
  };
  const Buffer<double> row = first_scales(lower_side),
                       column = keeps_symmetry ? row : first_scales(upper_side);
  constexpr int most_sweeps = 12;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    const auto of_row = Buffer<int>::zeros(queue, rows), is_far_off = Buffer<int>::zeros(queue, 1);
    const auto of_column = keeps_symmetry ? Buffer<int>() : Buffer<int>::zeros(queue, rows);
    with_double_of(matrix.type(), [&]<class W>() {
      using Kernels = dialect::EquilibrationKernels<KernelValue<W>>;
      launch(queue, SPARGO_KERNEL(Kernels, measure_lines), offset_t{rows} * threads, arg<"rows">(rows),
             arg<"threads">(threads), arg<"row_start">(structure.row_start()),
             arg<"column">(structure.column()), arg<"value">(matrix.values()), arg<"row_scale">(row),
             arg<"column_scale">(column), arg<"of_row">(of_row), arg<"of_column">(of_column));
      launch(queue, SPARGO_KERNEL(Kernels, rescale_lines), rows, rows, of_row, row, is_far_off);
      if (of_column)
        launch(queue, SPARGO_KERNEL(Kernels, rescale_lines), rows, rows, of_column, column, is_far_off);
    });
    if (is_far_off.read(0) == 0) break;
  }
  return {row, column};
}

}  // namespace spargo::detail
