#include "precond/column_set.hpp"

#include "core/error.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

Block checked_column_set(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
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

MatrixPtr checked_matrix(const AnyMatrix& option, const LinearOperator& like, std::string_view name) {
  MatrixPtr matrix = Access::inner(option);
  if (is_complex(matrix->type()) && !is_complex(like.type()))
    fail("{} is complex, and the matrix is real", name);
  if (matrix->queue() != like.queue()) matrix = sent_to(*matrix, host_queue(), matrix->type());
  matrix = sent_to(*matrix, like.queue(), like.type());
  if (const offset_t k = first_not_finite(matrix->values()); k >= 0) {
    const auto [row, column] = matrix->place_of(k);
    fail("{} holds NaN or Inf at row {}, column {} (counting from 0)", name, row, column);
  }
  return matrix;
}

}  // namespace spargo::detail

namespace spargo {

ColumnSet::ColumnSet(const std::vector<int>& labels) {
  const detail::QueuePtr host = detail::host_queue();
  const detail::Array given = as_array(detail::Buffer<int>::from_host(host, labels));
  inner_ = {evaluated(host, convert(given, detail::Type::f32)), given.size, 1};
}

std::int64_t AnyMatrix::rows() const { return inner_ ? inner_->rows() : 0; }

}  // namespace spargo
