#include "sparse/dominance.hpp"

#include "kernels/launch.hpp"
#include "sparse/matrix.hpp"

namespace spargo::dialect {
template <class V>
struct DominanceKernels {
  SPARGO_KERNEL_FILE("sparse/dominance", V);
#include "sparse/dominance.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Array off_diagonal_ratios(const SparseOperator& matrix) {
  const MatrixPtr block = matrix.own_block();
  const Structure& structure = *block->structure();
  Array ratio = make_array(matrix.queue(), real_of(matrix.type()), matrix.height());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::DominanceKernels<V>, weigh_rows), ratio.size,
           structure.rows(), structure.row_start(), structure.column(), block->values(), ratio);
  });
  if (const Array outer = matrix.outer_sums(); outer.memory) {
    const Term within_block = where(is_nan(ratio), 0.0, ratio);
    evaluate(ratio, where(outer, within_block + outer / abs(matrix.diagonal()), ratio));
  }
  return ratio;
}

int sign_of_diagonal(const SparseOperator& matrix) {
  const Array diagonal = matrix.diagonal();
  for (const int sign : {1, -1})
    if (all(less(0.0, sign * real(diagonal)))) return sign;
  return 0;
}

}  // namespace spargo::detail
