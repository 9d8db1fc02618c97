// What several preconditioners need.

#include "precond/precond.hpp"

#include "core/error.hpp"
#include "kernels/launch.hpp"

namespace spargo::dialect {
template <class V>
struct PrecondKernels {
  SPARGO_KERNEL_FILE("sparse/search precond/precond", V);
#include "sparse/search.kernel"

#include "precond/precond.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Array values_on(const FactorPattern& pattern, const Matrix& matrix, double shift) {
  const Structure &to = *pattern.structure, &from = *matrix.structure();
  if (&to == &from && shift == 0) return evaluated(matrix.queue(), matrix.values());
  Array values = make_array(matrix.queue(), matrix.type(), to.entries());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::PrecondKernels<V>, take_values), values.size, values.size,
           rows_of_entries(to.row_start(), values.size), to.column(), pattern.order,
           static_cast<dialect::RealOf<V>>(1 + shift), from.row_start(), from.column(), matrix.values(),
           values);
  });
  return values;
}

Buffer<offset_t> block_bounds(const Matrix& matrix, const std::vector<std::int64_t>& offsets, offset_t size) {
  const offset_t rows = matrix.rows();
  if (offsets.empty()) {
    size = std::clamp<offset_t>(rows, 1, size);
    const Term starts = positions(divide_up(rows, size) + 1) * size;
    return buffer_of<offset_t>(evaluated(matrix.queue(), combine(Op::minimum, starts, rows)));
  }
  if (offsets.back() != rows)
    fail("the blocks' offsets end at {}, and must end at the matrix's {} rows", offsets.back(), rows);
  return Buffer<offset_t>::from_host(matrix.queue(), offsets);
}

int sign_of_diagonal(const Matrix& matrix) {
  const Array diagonal = matrix.diagonal();
  for (const int sign : {1, -1})
    if (diagonal.size == 0 || !any(equal(less(0.0, sign * real(diagonal)), 0))) return sign;
  return 0;
}

}  // namespace spargo::detail
