#include "precond/factor_pattern.hpp"

#include "kernels/launch.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::dialect {
template <class V>
struct FactorPatternKernels {
  SPARGO_KERNEL_FILE("kernels/search precond/factor_pattern", V);
#include "kernels/search.kernel"

#include "precond/factor_pattern.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Array values_on(const FactorPattern& pattern, const Matrix& matrix, double shift) {
  const Structure& to = *pattern.structure;
  const Structure& from = *matrix.structure();
  if (&to == &from && shift == 0) return evaluated(matrix.queue(), matrix.values());
  Array values = make_array(matrix.queue(), matrix.type(), to.entries());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::FactorPatternKernels<V>, copy_to_pattern), values.size,
           arg<"entries">(values.size), arg<"row_of">(rows_of_entries(to.row_start(), values.size)),
           arg<"wanted">(to.column()), arg<"order">(pattern.order),
           arg<"diagonal_factor">(static_cast<dialect::RealOf<V>>(1 + shift)),
           arg<"row_start">(from.row_start()), arg<"column">(from.column()), arg<"value">(matrix.values()),
           arg<"taken">(values));
  });
  return values;
}

MatrixPtr with_symmetric_pattern(const MatrixPtr& matrix) {
  const auto ones = std::make_shared<Matrix>(
      matrix->structure(), constant_array(matrix->queue(), matrix->type(), matrix->entries(), 1));
  if (ones->equals_its(Mode::transposed, 0)) return matrix;
  return sum_of(1, *ones, 1, *ones->in_mode(Mode::transposed));
}

MatrixPtr within_blocks(const Matrix& matrix, const Buffer<offset_t>& bounds) {
  const Structure& structure = *matrix.structure();
  const Array block_of = as_array(rows_of_entries(bounds, matrix.rows()));
  const Array row = as_array(rows_of_entries(structure.row_start(), structure.entries()));
  const Array column = as_array(structure.column());
  return entries_where(matrix, equal(at_positions(block_of, row), at_positions(block_of, column)));
}

}  // namespace spargo::detail
