#include "precond/column_set.hpp"

#include "core/error.hpp"
#include "ranks/redistribution.hpp"

namespace spargo::detail {

Extent given_extent(const Extent& extent) {
  return extent.split && extent.split->origin() ? extent.split->origin()->moves->from() : extent;
}

Block checked_column_set(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
                         std::string_view name) {
  if (extent.split && extent.split->origin())
    return extent.split->origin()->moves->inward(
        checked_column_set(columns, like, given_extent(extent), name), extent.split);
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

MatrixPtr own_rows_of(const AnyMatrix& option, const LinearOperator& like, const SplitPtr& rows,
                      std::string_view name) {
  const QueuePtr& queue = like.queue();
  MatrixPtr given = option.rows() > 0 ? checked_matrix(option, like, name) : nullptr;
  const offset_t cols = most_over_ranks<offset_t>(rows, given ? given->cols() : 0);
  if (option.rows() != rows->size() && option.rows() != rows->total())
    fail("{} has {} rows, and needs the rank's own {} or all {}", name, option.rows(), rows->size(),
         rows->total());
  if (given && given->cols() != cols)
    fail("{} has {} columns, and on another rank {}", name, given->cols(), cols);
  if (!given)
    return std::make_shared<Matrix>(
        std::make_shared<Structure>(cols, Buffer<offset_t>::zeros(queue, 1), Buffer<index_t>(queue, 0)),
        make_array(queue, like.type(), 0));
  if (given->rows() == rows->size()) return given;

  const Buffer<offset_t>& start = given->structure()->row_start();
  const offset_t first = start.read(rows->first()), count = start.read(rows->first() + rows->size()) - first;
  const auto own = [&](const Array& entries) { return evaluated(queue, slice(entries, first, count)); };
  return std::make_shared<Matrix>(
      std::make_shared<Structure>(
          cols,
          buffer_of<offset_t>(
              evaluated(queue, slice(as_array(start), rows->first(), rows->size() + 1) - first)),
          buffer_of<index_t>(own(as_array(given->structure()->column())))),
      own(given->values()));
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
