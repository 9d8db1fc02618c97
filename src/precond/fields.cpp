#include "precond/fields.hpp"

#include "core/error.hpp"
#include "graph/local_order.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/sort.hpp"
#include "precond/column_set.hpp"
#include "sparse/nodes.hpp"
#include "vector/block.hpp"
#include "vector/indices.hpp"
#include "vector/runs.hpp"

namespace spargo::dialect {
template <class V>
struct FieldKernels {
  SPARGO_KERNEL_FILE("kernels/search precond/fields", V);
#include "kernels/search.kernel"

#include "precond/fields.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::FieldKernels;

Array checked_labels(const SparseOperator& matrix, const ColumnSet& fields) {
  const Array given = column_of(checked_column_set(fields, matrix, matrix.height(), "fields"), 0);
  Array labels = evaluated(matrix.queue(), convert(real(given), Type::i32));
  if (const offset_t row = first_true(either(not_equal(convert(labels, given.type), given), less(labels, 0)));
      row >= 0)
    fail("fields must be whole numbers from 0, and that of row {} (counting from 0) is not",
         as_given(labels.split, row));
  return labels;
}

}  // namespace

Array second_field(const SparseOperator& matrix, const Options& options, const Renumbering* numbering) {
  const Term has_zero = is_zero(matrix.diagonal());
  if (options.fields.cols() == 0) return evaluated(matrix.queue(), convert(has_zero, Type::i32));

  const Array given = checked_labels(matrix, options.fields);
  const Term labels = numbering ? numbering->inward(given) : given;
  const Term candidates = any(has_zero) ? where(has_zero, labels, 0) : labels;
  return evaluated(matrix.queue(),
                   convert(equal(labels, evaluate_scalar(candidates, Type::i32, Reduction::max)), Type::i32));
}

bool is_saddle_point(const SparseOperator& matrix, const Options& options) {
  if (options.fields.cols() > 0) return true;
  const Array is_second = second_field(matrix, options, nullptr);
  if (!any(is_second) || all(is_second)) return false;
  // A source in a circuit ties one or two unknowns, and a divergence more.
  const Term spare_entries = where(is_second, matrix.row_lengths() - 3, 0);
  if (value_of(evaluate_scalar(spare_entries, Type::i64, Reduction::sum)) < 0) return false;
  const SparseOperatorPtr corner = FieldSplit(is_second).block(matrix, 1, 1);
  return corner->entries() == 0 || !any(corner->row_magnitudes().largest);
}

FieldSplit::FieldSplit(const Array& is_second) : number_(queue_of(is_second), is_second.size) {
  const QueuePtr& queue = queue_of(is_second);
  for (const int field : {0, 1}) {
    rows_[field] = as_indices(positions_where(queue, equal(own_part(is_second), field)));
    extents_[field] = extent_like(is_second.split, rows_[field].size());
    const Array rows = as_array(rows_[field]);
    evaluate(at_positions(as_array(number_), rows), 2 * positions(rows.size) + field);
  }
  if (rows_[1].size() > 0 && rows_[1].read(0) == rows_[0].size())
    boundary_ = static_cast<index_t>(rows_[0].size());
}

List FieldSplit::places(int field) const {
  List all = to_list(as_array(number_));
  for (offset_t& number : all)
    number = number % 2 == field ? extents_[field].split->first() + number / 2 : -1;
  return all;
}

SparseOperatorPtr FieldSplit::block(const SparseOperator& matrix, int row_field, int column_field) const {
  const SplitMatrix* split = as_split(matrix);
  if (!split) return local_block(*matrix.own_block(), row_field, column_field);
  const RowTransfer& transfer = transfers_[row_field][column_field].get([&] {
    const SplitStructure& all = *split->structure();
    RowTransfer made(all.strip(), places(row_field), all.over_columns(places(column_field)),
                     {extents_[row_field].split, extents_[column_field].split});
    meet(all.rows);
    return made;
  });
  return transfer.matrix(split->strip_values());
}

MatrixPtr FieldSplit::local_block(const Matrix& matrix, int row_field, int column_field) const {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const Buffer<index_t>& rows = rows_[row_field];
  const auto count = static_cast<index_t>(rows.size());
  return with_type(matrix.type(), [&]<class V>() {
    const int shift = boundary_ < 0 ? 0 : std::min(all.team_shift(), 3);
    Array values;
    const auto copy = [&](const Buffer<offset_t>& start, offset_t entries, const Buffer<index_t>& column) {
      values = make_array(queue, matrix.type(), entries);
      launch(queue, SPARGO_KERNEL(FieldKernels<V>, copy_block), offset_t{count} << shift, arg<"count">(count),
             arg<"shift">(shift), arg<"field">(column_field), arg<"boundary">(boundary_), arg<"rows">(rows),
             arg<"number">(number_), arg<"row_start">(all.row_start()), arg<"column">(all.column()),
             arg<"value">(matrix.values()), arg<"block_start">(start), arg<"block_column">(column),
             arg<"block_value">(values));
    };
    const StructurePtr& structure = structures_[row_field][column_field].get([&] {
      const auto start = Buffer<offset_t>::zeros(queue, offset_t{count} + 1);
      launch(queue, SPARGO_KERNEL(FieldKernels<V>, measure_block), count, count, column_field, boundary_,
             rows, number_, all.row_start(), all.column(), start);
      exclusive_scan(start);
      const Buffer<index_t> column(queue, start.read(count));
      copy(start, column.size(), column);
      return std::make_shared<const Structure>(rows_[column_field].size(), start, column);
    });
    if (!values.memory) copy(structure->row_start(), structure->entries(), {});
    return std::make_shared<const Matrix>(structure, values);
  });
}

Array FieldSplit::diagonal_of_product(const Matrix& matrix) const {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const auto count = static_cast<index_t>(rows_[1].size());
  const int shift = all.team_shift();
  const Block sums = make_block(queue, matrix.type(), count, offset_t{1} << shift, Order::row_major);
  with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_KERNEL(FieldKernels<V>, multiply_through_diagonal), sums.values.size, count, shift,
           rows_[1], number_, all.row_start(), all.column(), matrix.values(), matrix.diagonal(), sums.values);
  });
  return evaluated(queue, product(sums, constant_array(queue, matrix.type(), sums.cols, 1)));
}

RenumberingPtr renumber_by_fields(const MatrixPtr& matrix, const Options& options) {
  const QueuePtr& queue = matrix->queue();
  const Structure& all = *matrix->structure();
  if (!is_scattered(all)) return nullptr;
  const Array is_second = second_field(*matrix, options, nullptr);
  if (!any(is_second) || !any(is_zero(is_second))) return nullptr;
  const FieldSplit split(is_second);
  const MatrixPtr first = split.block(*matrix, 0, 0)->own_block();
  const int node_size = unknowns_per_node(*first, matrix->is_hermitian());

  // A node's rows all take the place of its first, and the sort keeps them in order.
  const Array place = as_array(inverse_order(local_order(all.row_start(), all.column()))),
              rows = as_array(split.rows(0));
  const Array leaders =
      evaluated(queue, at_positions(rows, evaluated(queue, positions(rows.size) / node_size * node_size)));
  evaluate(at_positions(place, rows), evaluated(queue, at_positions(place, leaders)));
  const Buffer<offset_t> order =
      sorted_order({buffer_of<index_t>(is_second), 2}, {buffer_of<index_t>(place), all.rows()});
  return std::make_shared<Renumbering>(all, matrix->structure(), as_indices(order));
}

}  // namespace spargo::detail
