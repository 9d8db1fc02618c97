#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/matrix.hpp"

namespace spargo::dialect {
template <class V>
struct DecoupleKernels {
  SPARGO_KERNEL_FILE("sparse/decouple", V);
#include "sparse/decouple.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

SparseOperatorPtr Matrix::decoupled(const Array& diagonal) const {
  const Structure& all = *structure_;
  return with_type(type(), [&]<class V>() {
    using Kernels = dialect::DecoupleKernels<V>;
    const Buffer<offset_t> row_start(queue(), rows() + 1);
    launch(queue(), SPARGO_KERNEL(Kernels, count_coupled), rows() + 1, all.rows(), all.row_start(),
           all.column(), diagonal, row_start);
    exclusive_scan(row_start);
    const Buffer<index_t> column(queue(), row_start.read(rows()));
    const Array values = make_array(queue(), type(), column.size());
    launch(queue(), SPARGO_KERNEL(Kernels, copy_coupled), rows(), all.rows(), all.row_start(), all.column(),
           values_, diagonal, row_start, column, values);
    return std::make_shared<const Matrix>(std::make_shared<Structure>(cols(), row_start, column), values);
  });
}

}  // namespace spargo::detail
