#include "precond/amg/fsai.hpp"

#include "expression/program.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
template <class V>
struct FsaiKernels {
  SPARGO_KERNEL_FILE("kernels/search precond/amg/fsai", V);
#include "kernels/search.kernel"

#include "precond/amg/fsai.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::FsaiKernels;

StructurePtr fsai_structure(const Matrix& matrix, const Array& diagonal) {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const index_t rows = all.rows();
  const Buffer<index_t> chosen(queue, offset_t{rows} * FSAI_ROW);
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);
  return with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_VECTORISED_KERNEL(FsaiKernels<V>, choose_columns), rows, rows, all.row_start(),
           all.column(), matrix.values(), evaluated(queue, abs(diagonal)), chosen, start);
    exclusive_scan(start);
    const Buffer<index_t> column(queue, start.read(rows));
    launch(queue, SPARGO_KERNEL(FsaiKernels<V>, list_chosen), rows, rows, chosen, start, column);
    return std::make_shared<Structure>(rows, start, column);
  });
}

FsaiFactors fsai_factors(const StructurePtr& structure, const Matrix& matrix) {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const Array values = make_array(queue, matrix.type(), structure->entries()),
              inverse = make_array(queue, matrix.type(), all.rows());
  with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_KERNEL(FsaiKernels<V>, solve_rows), all.rows(), arg<"rows">(all.rows()),
           arg<"tiny">(static_cast<dialect::RealOf<V>>(1e-5)), arg<"row_start">(all.row_start()),
           arg<"column">(all.column()), arg<"value">(matrix.values()),
           arg<"factor_start">(structure->row_start()), arg<"factor_column">(structure->column()),
           arg<"factor">(values), arg<"inverse">(inverse));
  });
  return {std::make_shared<Matrix>(structure, values), inverse};
}

}  // namespace spargo::detail
