#include "sparse/toolbox.hpp"

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "sparse/assembly.hpp"
#include "vector/indices.hpp"
#include "vector/runs.hpp"

namespace spargo::dialect {
template <class V>
struct ToolboxKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/toolbox", V);
#include "kernels/search.kernel"

#include "sparse/toolbox.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::ToolboxKernels;

Buffer<index_t> rows_of(const Structure& structure) {
  return rows_of_entries(structure.row_start(), structure.entries());
}

MatrixPtr matrix_of(offset_t cols, const Buffer<offset_t>& row_start, const Buffer<index_t>& column,
                    const Array& values) {
  return std::make_shared<Matrix>(std::make_shared<Structure>(cols, row_start, column), values);
}

/// Rows whose columns are not sorted where they were renamed.
struct Parts {
  Buffer<offset_t> row_start;
  Buffer<index_t> row_of, column;
  Array values;
};

Parts take_parts(const Matrix& matrix, const Buffer<index_t>& order, offset_t lowest, offset_t highest,
                 const Buffer<index_t>& new_name) {
  const Structure& from = *matrix.structure();
  const QueuePtr& queue = from.queue();
  const index_t rows = from.rows();
  return with_type(matrix.type(), [&]<class V>() {
    const Buffer<offset_t> source(queue, rows),
        row_start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);
    launch(queue, SPARGO_KERNEL(ToolboxKernels<V>, measure_parts), rows, rows, order,
           std::clamp(lowest, -largest_index, largest_index),
           std::clamp(highest, -largest_index, largest_index), from.row_start(), from.column(), source,
           row_start);
    exclusive_scan(row_start);
    const offset_t entries = row_start.read(rows);
    Parts parts{row_start,
                rows_of_entries(row_start, entries),
                {queue, entries},
                make_array(queue, matrix.type(), entries)};
    launch(queue, SPARGO_KERNEL(ToolboxKernels<V>, copy_parts), entries, arg<"entries">(entries),
           arg<"row_of">(parts.row_of), arg<"new_start">(row_start), arg<"source">(source),
           arg<"new_name">(new_name), arg<"column">(from.column()), arg<"value">(matrix.values()),
           arg<"new_column">(parts.column), arg<"new_value">(parts.values));
    return parts;
  });
}

struct Permutation {
  Buffer<index_t> order, inverse;
};

Permutation checked_permutation(const QueuePtr& queue, const Indices& given, offset_t size,
                                std::string_view kind) {
  if (given.size() != size)
    fail("the matrix has {} {}s, and their order has {} indices", size, kind, given.size());
  Permutation result{copied_to<index_t>(queue, given), Buffer<index_t>::zeros(queue, size)};
  const Array order = as_array(result.order), places = at_positions(as_array(result.inverse), order);
  if (const offset_t k = first_outside(order, size); k >= 0)
    fail("the {} order has {} at position {}, but the matrix has {} {}s, counted from 0", kind,
         index_at(given, k), k, size, kind);
  // Where an index repeats, only one of its writes stands.
  evaluate(places, positions(size));
  if (const offset_t k = first_true(not_equal(places, positions(size))); k >= 0)
    fail("the {} order is not a permutation: it has {} more than once", kind, index_at(given, k));
  return result;
}

}  // namespace

bool stores_diagonal(const Structure& structure) {
  const index_t count = std::min(structure.rows(), structure.cols());
  const auto missing = Buffer<int>::zeros(structure.queue(), 1);
  launch(structure.queue(), SPARGO_KERNEL(ToolboxKernels<float>, find_missing_diagonal), count, count,
         structure.row_start(), structure.column(), missing);
  return missing.read(0) == 0;
}

offset_t least_product_entries(const Structure& a, const Structure& b) {
  const auto longest = Buffer<offset_t>::zeros(a.queue(), offset_t{a.rows()} + 1);
  launch(a.queue(), SPARGO_KERNEL(ToolboxKernels<float>, find_longest_met), a.rows(), a.rows(), a.row_start(),
         a.column(), b.row_start(), longest);
  exclusive_scan(longest);
  return longest.read(a.rows());
}

MatrixPtr band_of(const Matrix& matrix, offset_t lowest, offset_t highest) {
  const Parts parts = take_parts(matrix, {}, lowest, highest, {});
  return matrix_of(matrix.cols(), parts.row_start, parts.column, parts.values);
}

MatrixPtr entries_where(const Matrix& matrix, const Term& keep) {
  const Structure& structure = *matrix.structure();
  const Buffer<offset_t> kept = positions_where(matrix.queue(), keep);
  return matrix_of(matrix.cols(), offsets_of_rows(gathered(rows_of(structure), kept), matrix.rows()),
                   gathered(structure.column(), kept), gathered(matrix.values(), kept));
}

MatrixPtr diagonal_matrix(const Array& diagonal) {
  const QueuePtr& queue = queue_of(diagonal);
  return matrix_of(diagonal.size, buffer_of<offset_t>(evaluated(queue, positions(diagonal.size + 1))),
                   buffer_of<index_t>(evaluated(queue, convert(positions(diagonal.size), Type::i32))),
                   diagonal);
}

MatrixPtr with_diagonal(const MatrixPtr& matrix, double added) {
  if (stores_diagonal(*matrix->structure())) return matrix;
  return sum_of(1, *matrix, 1,
                *diagonal_matrix(constant_array(matrix->queue(), matrix->type(), matrix->rows(), added)));
}

Array row_sums(const StructurePtr& structure, const Term& entries, Mode mode) {
  const QueuePtr& queue = structure->queue();
  const MatrixPtr terms = std::make_shared<Matrix>(structure, evaluated(queue, entries))->in_mode(mode);
  return evaluated(queue,
                   terms->formula(Mode::plain, constant_array(queue, terms->type(), terms->cols(), 1)));
}

MatrixPtr scaled(const Matrix& matrix, const Array* row_factors, const Array* column_factors) {
  const Structure& structure = *matrix.structure();
  if (row_factors && row_factors->size != matrix.rows())
    fail("the matrix has {} rows, and there are {} factors", matrix.rows(), row_factors->size);
  if (column_factors && column_factors->size != matrix.cols())
    fail("the matrix has {} columns, and there are {} factors", matrix.cols(), column_factors->size);
  Term values = matrix.values();
  if (row_factors) values = at_positions(*row_factors, as_array(rows_of(structure))) * values;
  if (column_factors) values = values * at_positions(*column_factors, as_array(structure.column()));
  return std::make_shared<Matrix>(matrix.structure(), evaluated(matrix.queue(), values));
}

MatrixPtr permuted(const Matrix& matrix, const Indices& row_order, const Indices& column_order) {
  const QueuePtr& queue = matrix.queue();
  const Permutation rows = checked_permutation(queue, row_order, matrix.rows(), "row");
  const bool alike = &row_order == &column_order && matrix.rows() == matrix.cols();
  const Permutation columns =
      alike ? rows : checked_permutation(queue, column_order, matrix.cols(), "column");
  const Parts parts = take_parts(matrix, rows.order, -largest_index, largest_index, columns.inverse);
  if (constexpr int longest_short = 128; matrix.structure()->longest_row() > longest_short) {
    const Assembly sorted = assemble_coo(matrix.rows(), matrix.cols(), parts.row_of, parts.column);
    return std::make_shared<Matrix>(sorted.structure, assembled_values(sorted, parts.values));
  }
  const offset_t entries = parts.values.size;
  const Buffer<index_t> column(queue, entries);
  const Array values = make_array(queue, matrix.type(), entries);
  with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_KERNEL(ToolboxKernels<V>, sort_short_rows), entries, entries, parts.row_of,
           parts.row_start, parts.column, parts.values, column, values);
  });
  return matrix_of(matrix.cols(), parts.row_start, column, values);
}

MatrixPtr permuted(const Matrix& matrix, const Buffer<index_t>& row_order,
                   const Buffer<index_t>& column_order) {
  return permuted(matrix, Access::make<Vector<index_t>>(as_array(row_order), true),
                  Access::make<Vector<index_t>>(as_array(column_order), true));
}

MatrixPtr sum_of(std::complex<double> alpha, const Matrix& a, std::complex<double> beta, const Matrix& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols())
    fail("the shapes differ: {} x {} and {} x {}", a.rows(), a.cols(), b.rows(), b.cols());
  const QueuePtr& queue = a.queue();
  check_same_device(*queue, *b.queue());
  const Structure &first = *a.structure(), &second = *b.structure();
  if (same_positions(first, second))
    return std::make_shared<Matrix>(
        a.structure(),
        evaluated(queue, convert(alpha, a.type()) * a.values() + convert(beta, a.type()) * b.values()));

  MatrixPtr sum;
  const offset_t old_count = first.entries(), count = second.entries();
  const Buffer<index_t> row_of = rows_of(second);
  in_order_with(*queue, {b.queue()}, [&] {
    with_type(a.type(), [&]<class V>() {
      using Kernels = ToolboxKernels<V>;
      const V of_a = dialect::value_from<V>(alpha), of_b = dialect::value_from<V>(beta);
      const Buffer<offset_t> new_before(queue, count + 1);
      launch(queue, SPARGO_KERNEL(Kernels, mark_new), count + 1, count, row_of, first.row_start(),
             first.column(), second.column(), new_before);
      exclusive_scan(new_before);
      const Buffer<index_t> column(queue, old_count + new_before.read(count));
      const Array values = make_array(queue, a.type(), column.size());
      launch(queue, SPARGO_KERNEL(Kernels, place_old), old_count, arg<"entries">(old_count),
             arg<"row_of">(rows_of(first)), arg<"new_before">(new_before), arg<"alpha">(of_a),
             arg<"a_column">(first.column()), arg<"a_value">(a.values()), arg<"beta">(of_b),
             arg<"b_start">(second.row_start()), arg<"b_column">(second.column()), arg<"b_value">(b.values()),
             arg<"column">(column), arg<"value">(values));
      launch(queue, SPARGO_KERNEL(Kernels, place_new), count, arg<"entries">(count), arg<"row_of">(row_of),
             arg<"new_before">(new_before), arg<"a_start">(first.row_start()),
             arg<"a_column">(first.column()), arg<"beta">(of_b), arg<"b_column">(second.column()),
             arg<"b_value">(b.values()), arg<"column">(column), arg<"value">(values));
      const Term starts =
          as_array(first.row_start()) + at_positions(as_array(new_before), as_array(second.row_start()));
      sum = matrix_of(a.cols(), buffer_of<offset_t>(evaluated(queue, starts)), column, values);
    });
  });
  return sum;
}

MatrixPtr from_dense(const Block& dense) {
  check_shape(dense.rows, dense.cols);
  const Array entries = plain_block(dense, Order::row_major).values;
  const QueuePtr& queue = queue_of(entries);
  const Array places = as_array(positions_where(queue, entries));
  const auto indices = [&](const Term& value) {
    return buffer_of<index_t>(evaluated(queue, convert(value, Type::i32)));
  };
  const Buffer<index_t> row = indices(places / dense.cols);
  return matrix_of(dense.cols, offsets_of_rows(row, dense.rows),
                   indices(places - convert(as_array(row), Type::i64) * dense.cols),
                   evaluated(queue, at_positions(entries, places)));
}

Block to_dense(const Matrix& matrix, Order order) {
  const Structure& structure = *matrix.structure();
  Block dense = make_block(matrix.queue(), matrix.type(), matrix.rows(), matrix.cols(), order);
  evaluate(dense.values, 0);
  const Term places = convert(as_array(rows_of(structure)), Type::i64) * row_step(dense) +
                      convert(as_array(structure.column()), Type::i64) * column_step(dense);
  evaluate(at_positions(dense.values, evaluated(matrix.queue(), places)), matrix.values());
  return dense;
}

}  // namespace spargo::detail
