// The auxiliary-space preconditioner for lowest-order edge elements (Hiptmair and Xu, 2007). What a smoother
// on the edges leaves is a gradient, or the interpolant of a smooth nodal vector field. So the coarse
// correction has one nodal problem for the gradients, and one for each axis (Kolev and Vassilevski, 2009).
// They are put into one block diagonal matrix, so that one multigrid cycle serves them all.

#include "core/error.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/diagonal.hpp"
#include "precond/nodal_space.hpp"
#include "precond/numbering.hpp"
#include "ranks/split_toolbox.hpp"
#include "sparse/dominance.hpp"

namespace spargo::detail {
namespace {

class Ams final : public Analysis {
 public:
  explicit Ams(const PreconditionerInput& input) : nodal_solver_(input.make_inner_solver()) {
    const Extent edges = input.matrix->height();
    if (edges.total() == 0) return;
    if (!on_any_rank(edges.split, input.options.ams.gradient.rows() > 0) ||
        input.options.ams.coordinates.cols() == 0)
      fail("precond ams needs both ams.gradient and ams.coordinates");
    space_ = edges.split ? split_nodal_space(input) : local_nodal_space(input);
  }

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const SparseOperatorPtr& matrix = input.matrix;
    const Array inverse = matrix->diagonal();
    if (Preconditioner jacobi = inverse_of_diagonal(inverse); !jacobi.op || !space_) return jacobi;

    Options inner{.precond = Precond::amg, .amg = {.block_size = 1}};
    Preconditioner result = nodal_solver_->take_values(nodal_matrix(*matrix), inner, input.demand);
    if (!result.op) return failed(result.failure, "On the nodes: " + result.note);

    const SmoothedMatrix edges{*matrix, *matrix, inverse, off_diagonal_ratios(*matrix)};
    const SparseOperatorPtr interpolation = space_->interpolation(),
                            restriction = interpolation->transposed();
    for (const SparseOperatorPtr& each : {matrix, interpolation, restriction}) each->pack();
    const int steps = 2;
    const CycleLevel level{matrix, chebyshev_smoother(edges, steps, jacobi_radius(edges)), interpolation,
                           restriction};
    result.op = v_cycle(*matrix, {.levels = {level},
                                  .coarse_solver = result.op,
                                  .type = matrix->type(),
                                  .is_hermitian = matrix->is_hermitian()});
    const offset_t problems = 1 + input.options.ams.coordinates.cols();
    result.note = fmt::format("There are {} problems on {} nodes. On those: {}", problems,
                              interpolation->width().total() / problems, result.note);
    result.levels.insert(result.levels.begin(), {matrix->height().total(), matrix->entries()});
    result.work += 2 * steps * Work::of_product(*matrix) + 2 * Work::of_product(*interpolation);
    return result;
  }

 private:
  SparseOperatorPtr nodal_matrix(const SparseOperator& matrix) const {
    const QueuePtr& queue = matrix.queue();
    const SparseOperatorPtr nodal = symmetric_like(matrix, space_->galerkin(matrix));

    // The curl of a gradient cancels only to rounding. So where the mass term vanishes, as in air, that
    // rounding is all that a row holds, and the row is left out. The shift keeps the others definite in spite
    // of it.
    const double epsilon = epsilon_of(matrix.type());
    const SparseOperatorPtr squares =
        space_->interpolation()->transposed()->mapped([](const Term& value) { return value * value; });
    const Array uncancelled = evaluated(queue, squares->formula(Mode::plain, matrix.diagonal())),
                diagonal = nodal->diagonal();
    const Term is_rounding = is_zero(less(std::pow(epsilon, 0.75) * abs(uncancelled), abs(diagonal)));
    const double share = std::max(std::sqrt(epsilon), 1e-6);  // The cycle is in single precision.
    const Array shift = evaluated(queue, share * diagonal + 4 * epsilon * uncancelled);
    SparseOperatorPtr shifted = whole_sum(1, *nodal, 1, *whole_diagonal(shift));
    if (!any(is_rounding)) return shifted;
    const Array typical = evaluate_scalar(uncancelled, uncancelled.type, Reduction::mean);
    return shifted->decoupled(
        evaluated(queue, where(is_rounding, where(uncancelled, uncancelled, typical), 0.0)));
  }

  std::unique_ptr<const InnerSolver> nodal_solver_;
  std::unique_ptr<const NodalSpace> space_;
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
          .scope = Scope::whole_matrix,
          .keeps_symmetry = always,
          .needs_boundary_eliminated = true,
          .renumber = renumber_by_nodes,
          .options = ams_options,
          .analyse = analyse_as<Ams>};
}

}  // namespace spargo::detail
