#include "ranks/split_toolbox.hpp"

#include "ranks/row_fetch.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::detail {
namespace {

/// The strip, by a numbering that has all of its columns.
MatrixPtr with_columns(const Strip& strip, const Numbering& columns) {
  const Structure& given = *strip.matrix->structure();
  return std::make_shared<Matrix>(
      std::make_shared<Structure>(columns.size(), given.row_start(),
                                  renumbered(given.column(), strip.columns, columns)),
      strip.matrix->values());
}

}  // namespace

SparseOperatorPtr whole_product(const SparseOperator& a, const SparseOperator& b) {
  if (!as_split(a)) return product_of(*a.own_block(), *b.own_block());
  const SplitStructure& left = *as_split(a)->structure();
  const Strip right = as_split(b)->strip();
  const RowFetch fetch(left.columns, left.route, right.columns, *without_blocks(right.matrix->structure()));
  const Matrix strip(without_blocks(left.strip()), as_split(a)->strip_values());
  return SplitMatrix::of_strip(left.rows,
                               {fetch.columns(), product_of(strip, *fetch.matrix(right.matrix->values()))});
}

SparseOperatorPtr whole_sum(double alpha, const SparseOperator& a, double beta, const SparseOperator& b) {
  if (!as_split(a)) return sum_of(alpha, *a.own_block(), beta, *b.own_block());
  const Strip first = as_split(a)->strip(), second = as_split(b)->strip();
  List wanted = first.columns.others();
  wanted.insert(wanted.end(), second.columns.others().begin(), second.columns.others().end());
  const Numbering columns(first.columns.split(), std::move(wanted));
  return SplitMatrix::of_strip(a.height().split, {columns, sum_of(alpha, *with_columns(first, columns), beta,
                                                                  *with_columns(second, columns))});
}

SparseOperatorPtr whole_in_mode(const SparseOperator& matrix, Mode mode) {
  if (const SplitMatrix* split = as_split(matrix)) return split->in_mode(mode);
  return matrix.own_block()->in_mode(mode);
}

SparseOperatorPtr block_diagonal(const MatrixPtr& own, const SplitPtr& rows, const SplitPtr& cols) {
  if (!rows) return own;
  return SplitMatrix::of_own_block(rows, cols, own);
}

SparseOperatorPtr whole_diagonal(const Array& diagonal) {
  return block_diagonal(diagonal_matrix(own_part(diagonal)), diagonal.split, diagonal.split);
}

SparseOperatorPtr symmetric_like(const SparseOperator& model, const SparseOperatorPtr& product) {
  for (const Mode mode : {Mode::adjoint, Mode::transposed})
    if (model.match_with(mode) != Match::none)
      return whole_sum(0.5, *product, 0.5, *whole_in_mode(*product, mode));
  return product;
}

SparseOperatorPtr selection_matrix(const LinearOperator& like, const SplitPtr& rows, const Extent& cols,
                                   const List& chosen) {
  const QueuePtr& queue = like.queue();
  const auto with_ones = [&](offset_t width, const Buffer<index_t>& column) {
    const auto start = buffer_of<offset_t>(evaluated(queue, positions(column.size() + 1)));
    return std::make_shared<const Matrix>(std::make_shared<Structure>(width, start, column),
                                          constant_array(queue, like.type(), column.size(), 1));
  };
  const Array wide = on_device(queue, chosen);
  if (!cols.split)
    return with_ones(cols.size, buffer_of<index_t>(evaluated(queue, convert(wide, Type::i32))));
  const Numbered columns = numbered(cols.split, wide);
  return SplitMatrix::of_strip(rows,
                               {columns.numbering, with_ones(columns.numbering.size(), columns.numbers)});
}

}  // namespace spargo::detail
