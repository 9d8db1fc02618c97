#include "kernels/launch.hpp"
#include "sparse/matrix.hpp"

namespace spargo::dialect {
template <class V>
struct ResidualKernels {
  SPARGO_KERNEL_FILE("sparse/residual", V);
#include "sparse/residual.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Array Matrix::accurate_residual(Mode mode, const Array& b, const Array& x) const {
  const MatrixPtr matrix = in_mode(mode);
  const Structure& structure = *matrix->structure();
  Array r = evaluated(queue(), b);
  with_type(type(), [&]<class V>() {
    launch(queue(), SPARGO_KERNEL(dialect::ResidualKernels<V>, subtract_accurately), r.size, structure.rows(),
           structure.row_start(), structure.column(), matrix->values(), evaluated(queue(), x), r);
  });
  return r;
}

}  // namespace spargo::detail
