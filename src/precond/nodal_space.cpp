#include "precond/nodal_space.hpp"

#include "core/error.hpp"
#include "kernels/sort.hpp"
#include "precond/column_set.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"
#include "vector/block.hpp"
#include "vector/indices.hpp"

namespace spargo::detail {
namespace {

/// The nodes follow the edges that first meet them.
MatrixPtr in_numbering(const Matrix& gradient, const Renumbering& numbering) {
  const MatrixPtr by_edges = renumbered(gradient, numbering.order(), {});
  const Structure& edges_of = *by_edges->structure()->transposed().structure;
  const Array first =
      evaluated(gradient.queue(),
                min(slice(as_array(edges_of.row_start()), 0, edges_of.rows()), edges_of.entries() - 1));
  const Array first_edge = evaluated(gradient.queue(), at_positions(as_array(edges_of.column()), first));
  return renumbered(
      *by_edges, {},
      inverse_order(as_indices(sorted_order({buffer_of<index_t>(first_edge), gradient.rows()}))));
}

/// The maps from the nodes to the edges, all on one structure: the gradient, and the interpolation along each
/// axis.
std::vector<MatrixPtr> nodal_maps(const PreconditionerInput& input) {
  const AmsOptions& options = input.options.ams;
  const QueuePtr& queue = input.matrix->queue();
  if (options.gradient.rows() != input.matrix->rows())
    fail("ams.gradient has {} rows, and the matrix has {}", options.gradient.rows(), input.matrix->rows());
  const MatrixPtr given =
      checked_gradient(checked_matrix(options.gradient, *input.matrix, "ams.gradient"), 0);
  if (options.coordinates.rows() != given->cols())
    fail("ams.coordinates has {} rows, and ams.gradient has {} columns; each must have one for each node",
         options.coordinates.rows(), given->cols());
  const Block coordinates =
      checked_column_set(options.coordinates, *input.matrix, given->cols(), "ams.coordinates");

  std::vector<MatrixPtr> maps = {input.numbering ? in_numbering(*given, *input.numbering) : given};
  for (offset_t axis = 0; axis < coordinates.cols; ++axis) {
    Array along = evaluated(queue, given->formula(Mode::plain, column_of(coordinates, axis)));
    if (input.numbering) along = evaluated(queue, input.numbering->inward(along));
    maps.push_back(std::make_shared<Matrix>(maps[0]->structure(), values_along_axis(along)));
  }
  return maps;
}

class LocalNodalSpace final : public NodalSpace {
 public:
  explicit LocalNodalSpace(const PreconditionerInput& input)
      : maps_(nodal_maps(input)), interpolation_(side_by_side(maps_)) {
    const std::size_t value_size = size_of(input.matrix->type());
    right_product_ = product_structure(*input.csr()->structure(), *maps_[0]->structure(), value_size);
    galerkin_ =
        product_structure(*maps_[0]->structure()->transposed_positions(), *right_product_, value_size);
  }

  SparseOperatorPtr interpolation() const override { return interpolation_; }

  SparseOperatorPtr galerkin(const SparseOperator& matrix) const override {
    std::vector<MatrixPtr> blocks;
    for (const MatrixPtr& map : maps_)
      blocks.push_back(product_on(galerkin_, *map->in_mode(Mode::transposed),
                                  *product_on(right_product_, *matrix.own_block(), *map)));
    return along_diagonal(blocks);
  }

 private:
  std::vector<MatrixPtr> maps_;
  MatrixPtr interpolation_;
  StructurePtr right_product_, galerkin_;
};

}  // namespace

std::unique_ptr<const NodalSpace> local_nodal_space(const PreconditionerInput& input) {
  return std::make_unique<LocalNodalSpace>(input);
}

MatrixPtr checked_gradient(MatrixPtr gradient, offset_t first_row) {
  if (gradient->rows() == 0) return gradient;
  if (any(is_zero(gradient->values()))) gradient = entries_where(*gradient, gradient->values());
  offset_t row = first_true(not_equal(gradient->row_lengths(), 2));
  if (row < 0) {
    const Array from = slice(gradient->values(), 0, gradient->rows(), 2),
                to = slice(gradient->values(), 1, gradient->rows(), 2);
    row = first_true(less(1e-4 * abs(from), abs(from + to)));
  }
  if (row >= 0)
    fail(
        "a row of ams.gradient must have -1 and 1 at its edge's two nodes, and row {} (counting from 0) does "
        "not; where boundary edges are left out, keep the columns of all nodes",
        first_row + row);
  return gradient;
}

// The scale of a map has no effect, but for keeping the nodal matrices in one range.
Array values_along_axis(const Array& along) {
  const Array longest = evaluate_scalar(along, real_of(along.type), Reduction::norm_inf);
  Array values = make_array(queue_of(along), along.type, 2 * along.size);
  for (offset_t end = 0; end < 2 && along.size > 0; ++end)
    evaluate(slice(values, end, along.size, 2), own_part(along) / where(longest, longest, 1.0));
  return values;
}

MatrixPtr side_by_side(const std::vector<MatrixPtr>& maps) {
  const Structure& one = *maps[0]->structure();
  const offset_t length = 2 * std::ssize(maps), rows = one.rows();
  const Buffer<index_t> column(one.queue(), length * rows);
  const Array values = make_array(one.queue(), maps[0]->type(), column.size());
  for (offset_t k = 0; k < length && rows > 0; ++k) {
    evaluate(slice(as_array(column), k, rows, length),
             slice(as_array(one.column()), k % 2, rows, 2) + k / 2 * one.cols());
    evaluate(slice(values, k, rows, length), slice(maps[k / 2]->values(), k % 2, rows, 2));
  }
  const auto start = buffer_of<offset_t>(evaluated(one.queue(), positions(rows + 1) * length));
  return std::make_shared<Matrix>(std::make_shared<Structure>(one.cols() * std::ssize(maps), start, column),
                                  values);
}

MatrixPtr along_diagonal(const std::vector<MatrixPtr>& blocks) {
  const Structure& one = *blocks[0]->structure();
  const offset_t count = std::ssize(blocks), rows = one.rows(), entries = one.entries();
  const Buffer<offset_t> start(one.queue(), count * rows + 1);
  const Buffer<index_t> column(one.queue(), count * entries);
  const Array values = make_array(one.queue(), blocks[0]->type(), column.size());
  for (offset_t k = 0; k < count; ++k) {
    evaluate(slice(as_array(start), k * rows, rows + 1), as_array(one.row_start()) + k * entries);
    evaluate(slice(as_array(column), k * entries, entries), as_array(one.column()) + k * one.cols());
    evaluate(slice(values, k * entries, entries), blocks[k]->values());
  }
  return std::make_shared<Matrix>(std::make_shared<Structure>(count * one.cols(), start, column), values);
}

}  // namespace spargo::detail
