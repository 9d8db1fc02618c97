// The auxiliary-space preconditioner for lowest-order edge elements (Hiptmair and Xu, 2007). What a smoother
// on the edges leaves is a gradient, or the interpolant of a smooth nodal vector field. So the coarse
// correction has one nodal problem for the gradients, and one for each axis (Kolev and Vassilevski, 2009).
// They are put into one block diagonal matrix, so that one multigrid cycle serves them all.

#include "core/error.hpp"
#include "kernels/sort.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/column_set.hpp"
#include "precond/diagonal.hpp"
#include "precond/numbering.hpp"
#include "sparse/dominance.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"
#include "vector/block.hpp"
#include "vector/indices.hpp"

namespace spargo::detail {
namespace {

MatrixPtr checked_gradient(const AnyMatrix& option, const SparseOperator& matrix) {
  MatrixPtr gradient = checked_matrix(option, matrix, "ams.gradient");
  if (gradient->rows() != matrix.rows())
    fail("ams.gradient has {} rows, and the matrix has {}", gradient->rows(), matrix.rows());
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
        row);
  return gradient;
}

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
  const MatrixPtr given = checked_gradient(options.gradient, *input.matrix);
  if (options.coordinates.rows() != given->cols())
    fail("ams.coordinates has {} rows, and ams.gradient has {} columns; each must have one for each node",
         options.coordinates.rows(), given->cols());
  const Block coordinates =
      checked_column_set(options.coordinates, *input.matrix, given->cols(), "ams.coordinates");

  std::vector<MatrixPtr> maps = {input.numbering ? in_numbering(*given, *input.numbering) : given};
  for (offset_t axis = 0; axis < coordinates.cols; ++axis) {
    Array along = evaluated(queue, given->formula(Mode::plain, column_of(coordinates, axis)));
    if (input.numbering) along = evaluated(queue, input.numbering->inward(along));
    // The scale of a map has no effect, but for keeping the nodal matrices in one range.
    const Array longest = evaluate_scalar(along, real_of(along.type), Reduction::norm_inf);
    const Array values = make_array(queue, along.type, 2 * along.size);
    for (const int end : {0, 1})
      evaluate(slice(values, end, along.size, 2), along / where(longest, longest, 1.0));
    maps.push_back(std::make_shared<Matrix>(maps[0]->structure(), values));
  }
  return maps;
}

/// The matrices, which are on one structure with two entries in each row, side by side.
MatrixPtr side_by_side(const std::vector<MatrixPtr>& maps) {
  const Structure& one = *maps[0]->structure();
  const offset_t length = 2 * std::ssize(maps), rows = one.rows();
  const Buffer<index_t> column(one.queue(), length * rows);
  const Array values = make_array(one.queue(), maps[0]->type(), column.size());
  for (offset_t k = 0; k < length; ++k) {
    evaluate(slice(as_array(column), k, rows, length),
             slice(as_array(one.column()), k % 2, rows, 2) + k / 2 * one.cols());
    evaluate(slice(values, k, rows, length), slice(maps[k / 2]->values(), k % 2, rows, 2));
  }
  const auto start = buffer_of<offset_t>(evaluated(one.queue(), positions(rows + 1) * length));
  return std::make_shared<Matrix>(std::make_shared<Structure>(one.cols() * std::ssize(maps), start, column),
                                  values);
}

/// The block diagonal matrix of square ones on one structure.
MatrixPtr along_diagonal(const std::vector<MatrixPtr>& blocks) {
  const Structure& one = *blocks[0]->structure();
  const offset_t count = std::ssize(blocks), rows = one.rows(), entries = one.entries();
  const Buffer<offset_t> start(one.queue(), count * rows + 1);
  const Buffer<index_t> column(one.queue(), count * entries);
  const Array values = make_array(one.queue(), blocks[0]->type(), column.size());
  for (offset_t k = 0; k < count; ++k) {
    evaluate(slice(as_array(start), k * rows, rows + 1), as_array(one.row_start()) + k * entries);
    evaluate(slice(as_array(column), k * entries, entries), as_array(one.column()) + k * rows);
    evaluate(slice(values, k * entries, entries), blocks[k]->values());
  }
  return std::make_shared<Matrix>(std::make_shared<Structure>(count * rows, start, column), values);
}

class Ams final : public Analysis {
 public:
  explicit Ams(const PreconditionerInput& input) : nodal_solver_(input.make_inner_solver()) {
    if (input.matrix->rows() == 0) return;
    if (input.options.ams.gradient.rows() == 0 || input.options.ams.coordinates.cols() == 0)
      fail("precond ams needs both ams.gradient and ams.coordinates");
    const std::size_t value_size = size_of(input.matrix->type());
    maps_ = nodal_maps(input);
    interpolation_ = side_by_side(maps_);
    right_product_ = product_structure(*input.csr()->structure(), *maps_[0]->structure(), value_size);
    galerkin_ =
        product_structure(*maps_[0]->structure()->transposed_positions(), *right_product_, value_size);
  }

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = input.csr();
    const Array inverse = matrix->diagonal();
    if (Preconditioner jacobi = inverse_of_diagonal(inverse); !jacobi.op || matrix->rows() == 0)
      return jacobi;

    Options inner{.precond = Precond::amg, .amg = {.block_size = 1}};
    Preconditioner result = nodal_solver_->take_values(nodal_matrix(*matrix), inner, input.demand);
    if (!result.op) return failed(result.failure, "On the nodes: " + result.note);

    const SmoothedMatrix edges{*matrix, *matrix, inverse, off_diagonal_ratios(*matrix)};
    const MatrixPtr restriction = interpolation_->in_mode(Mode::transposed);
    for (const MatrixPtr& each : {matrix, interpolation_, restriction}) each->pack();
    const int steps = 2;
    const CycleLevel level{matrix, chebyshev_smoother(edges, steps, jacobi_radius(edges)), interpolation_,
                           restriction};
    result.op = v_cycle(*matrix, {.levels = {level},
                                  .coarse_solver = result.op,
                                  .type = matrix->type(),
                                  .is_hermitian = matrix->is_hermitian()});
    result.note = fmt::format("There are {} problems on {} nodes. On those: {}", maps_.size(),
                              maps_[0]->cols(), result.note);
    result.levels.insert(result.levels.begin(), {matrix->rows(), matrix->entries()});
    result.work += 2 * steps * Work::of_product(*matrix) + 2 * Work::of_product(*interpolation_);
    return result;
  }

 private:
  MatrixPtr nodal_matrix(const Matrix& matrix) const {
    const QueuePtr& queue = matrix.queue();
    std::vector<MatrixPtr> blocks;
    for (const MatrixPtr& map : maps_)
      blocks.push_back(
          product_on(galerkin_, *map->in_mode(Mode::transposed), *product_on(right_product_, matrix, *map)));
    const MatrixPtr nodal = with_diagonal(symmetric_like(matrix, along_diagonal(blocks)), 0);

    // The curl of a gradient cancels only to rounding. So where the mass term vanishes, as in air, that
    // rounding is all that a row holds, and the row is left out. The shift keeps the others definite in spite
    // of it.
    const double epsilon = epsilon_of(matrix.type());
    const SparseOperatorPtr squares =
        interpolation_->in_mode(Mode::transposed)->mapped([](const Term& value) { return value * value; });
    const Array uncancelled = evaluated(queue, squares->formula(Mode::plain, matrix.diagonal())),
                diagonal = nodal->diagonal();
    const Term is_rounding = is_zero(less(std::pow(epsilon, 0.75) * abs(uncancelled), abs(diagonal)));
    const double share = std::max(std::sqrt(epsilon), 1e-6);  // The cycle is in single precision.
    const Array shift = evaluated(queue, share * diagonal + 4 * epsilon * uncancelled);
    MatrixPtr shifted = sum_of(1, *nodal, 1, *diagonal_matrix(shift));
    if (!any(is_rounding)) return shifted;
    const Array typical = evaluate_scalar(uncancelled, uncancelled.type, Reduction::mean);
    return shifted
        ->decoupled(evaluated(queue, where(is_rounding, where(uncancelled, uncancelled, typical), 0.0)))
        ->own_block();
  }

  std::unique_ptr<const InnerSolver> nodal_solver_;
  std::vector<MatrixPtr> maps_;
  MatrixPtr interpolation_;
  StructurePtr right_product_, galerkin_;
};

OptionList ams_options(Options& options) {
  return {
      {"gradient",
       &options.ams.gradient,
       {},
       "The discrete gradient: a row for each edge, with -1 and 1 in the columns of its nodes"},
      {"coordinates", &options.ams.coordinates, from_to(2, 3),
       "A row for each node, and a column for each axis"},
  };
}

}  // namespace

PreconditionerKind ams_preconditioner() {
  return {.name = "ams",
          .summary = "For lowest-order edge elements: a smoother, and multigrid on auxiliary nodal problems",
          .scope = Scope::not_distributed,
          .keeps_symmetry = always,
          .needs_boundary_eliminated = true,
          .renumber = renumber_by_nodes,
          .options = ams_options,
          .analyse = analyse_as<Ams>};
}

}  // namespace spargo::detail
