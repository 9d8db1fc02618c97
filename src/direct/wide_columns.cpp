#include "direct/wide_columns.hpp"

namespace spargo::detail {
namespace {

/// Between devices the host converts, since one may lack doubles.
void copy_converted(const Array& to, const Array& from) {
  if (&queue_of(to)->context() == &queue_of(from)->context()) return evaluate(to, convert(from, to.type));
  transfer(to, contiguous_on(host_queue(), convert(sent_to(from, host_queue(), from.type), to.type)));
}

void copy_columns(const Block& to, const Block& from) {
  if (to.rows == 0) return;
  const auto has_no_gaps = [](const Block& block) {
    return block.order == Order::column_major && block.values.size == block.rows * block.cols;
  };
  if (has_no_gaps(to) && has_no_gaps(from)) return copy_converted(to.values, from.values);
  for (offset_t j = 0; j < to.cols; ++j) copy_converted(column_of(to, j), column_of(from, j));
}

}  // namespace

MatrixPtr widened_on(const QueuePtr& queue, const MatrixPtr& matrix) {
  const Type type = double_of(matrix->type());
  if (&matrix->queue()->context() == &queue->context() && matrix->type() == type) return matrix;
  return sent_to(*matrix, queue, type);
}

WideColumns::WideColumns(const Block& given, const QueuePtr& queue, bool may_share) : given_(given) {
  const Type type = double_of(given.values.type);
  is_copy_ = !may_share || given.values.type != type || given.order != Order::column_major ||
             &queue_of(given.values)->context() != &queue->context();
  block_ = is_copy_ ? make_block(queue, type, given.rows, given.cols, Order::column_major) : given;
}

WideColumns WideColumns::to_read(const Block& given, const QueuePtr& queue) {
  WideColumns own(given, queue, true);
  if (own.is_copy_) copy_columns(own.block_, given);
  return own;
}

void WideColumns::write_back() const {
  if (is_copy_) copy_columns(given_, block_);
}

}  // namespace spargo::detail
