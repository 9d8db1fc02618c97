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

Array off_diagonal_ratios(const Stored& matrix) {
  const MatrixPtr block = matrix.own_block();
  const Structure& structure = *block->structure();
  Array ratio = make_array(matrix.queue(), real_of(matrix.type()), matrix.height());
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::PrecondKernels<V>, weigh_rows), ratio.size,
           structure.rows(), structure.row_start(), structure.column(), block->values(), ratio);
  });
  if (const Array outer = matrix.outer_sums(); outer.memory)
    evaluate(ratio,
             where(outer, where(equal(ratio, ratio), ratio, 0.0) + outer / abs(matrix.diagonal()), ratio));
  return ratio;
}

Block checked_columns(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
                      std::string_view name) {
  const offset_t rows = extent.size;
  if (columns.rows() != rows)
    fail("{} has {} rows, and {} has {}", name, columns.rows(),
         extent.split ? "the rank's share of the matrix" : "the matrix", rows);
  Block block = copy_of(Access::inner(columns), Order::column_major);
  block.row_split = extent.split;
  if (is_complex(block.values.type) && !is_complex(like.type()))
    fail("{} is complex, and the matrix is real", name);
  block.values = sent_to(block.values, like.queue(), like.type());
  if (const offset_t k = first_not_finite(block.values); k >= 0)
    fail("{} holds NaN or Inf at row {}, column {} (counting from 0)", name, k % rows, k / rows);
  return block;
}

int sign_of_diagonal(const Stored& matrix) {
  const Array diagonal = matrix.diagonal();
  for (const int sign : {1, -1})
    if (!any(equal(less(0.0, sign * real(diagonal)), 0))) return sign;
  return 0;
}

}  // namespace spargo::detail
