// Algebraic multigrid by smoothed aggregation (Vaněk, Mandel and Brezina, 1996).

#include "core/error.hpp"
#include "kernels/source.hpp"
#include "precond/amg/hierarchy.hpp"
#include "precond/amg/near_null_space.hpp"
#include "precond/dense_rows.hpp"
#include "precond/diagonal.hpp"
#include "precond/numbering.hpp"

namespace spargo::detail {
namespace {

/// The set-up would otherwise compile them one after the other.
void compile_kernels(Context& context, Type type) {
  compile_together(context, {{"precond/amg/strength", type},
                             {"graph/independent_set", Type::f32},
                             {"precond/amg/aggregation", Type::f32},
                             {"precond/amg/prolongator", type},
                             {"sparse/dominance", type},
                             {"sparse/nodes", type},
                             {"kernels/buckets", Type::f32},
                             {"kernels/select", Type::f32},
                             {"kernels/scan kernels/sort", Type::f32},
                             {"vector/runs", type}});
}

class Amg final : public Analysis {
 public:
  explicit Amg(const PreconditionerInput& input) : coarse_solver_(input.make_inner_solver()) {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const SparseOperatorPtr matrix = without_dense_rows(input.matrix);
    compile_kernels(matrix->queue()->context(), matrix->type());
    Array diagonal = matrix->diagonal();
    // With no rows that is the whole preconditioner, and with a zero it gives the row of the failure.
    if (matrix->height().total() == 0 || any(is_not_finite(1.0 / diagonal)))
      return inverse_of_diagonal(diagonal);

    Hierarchy hierarchy(matrix, std::exchange(diagonal, {}), input.options, input.numbering,
                        finest_structures_);
    bool is_built = false;
    const std::vector<Coarsening>& steps = coarsenings_.get([&] {
      std::vector<Coarsening> chosen = hierarchy.coarsen();
      meet(matrix->height().split);
      is_built = true;
      return chosen;
    });
    if (!is_built) hierarchy.follow(steps);
    // The cycle has the sign of A, so its coarsest level must keep that sign too.
    return hierarchy.finish(*coarse_solver_, std::min(input.demand, Demand::hermitian));
  }

 private:
  /// A level's aggregates depend on its values, so they are chosen while the first hierarchy is built.
  Lazy<std::vector<Coarsening>> coarsenings_;
  FinestStructures finest_structures_;
  std::unique_ptr<const InnerSolver> coarse_solver_;
};

Choice smoother_choice(Smoother& smoother) {
  return one_of(smoother, "smoother", {"auto", "chebyshev", "l1-jacobi", "fsai"});
}

OptionList amg_options(Options& options) {
  AmgOptions& own = options.amg;
  return {
      {"block_size", &own.block_size, from_to(1, most_modes), "The rows of a node",
       "from the coordinates or the matrix"},
      {"coordinates", &own.coordinates, from_to(2, 3),
       "For elasticity: a row for each node, and a column for each axis"},
      {"near_null_space", &own.near_null_space, from_to(1, most_modes), "Vectors that A nearly maps to zero",
       "a constant for each unknown of a node"},
      {"strength", &own.strength, from_to(0, 1),
       "A connection is strong where it has this share of the strongest in its row or column, after scaling "
       "by "
       "the diagonal",
       "0.25, or 0.5 where A has no symmetry"},
      {"smoother",
       smoother_choice(own.smoother),
       {},
       "auto is chebyshev, with fsai on the finest level where the diagonal is weak; or a form of l1-jacobi "
       "where A has no symmetry"},
      {"steps", &own.steps, from_to(1, 100),
       "The smoother's steps before and after the coarse correction; twice that from the third level on"},
      {"coarse_size", &own.coarse_size, at_least(1),
       "A level of at most this many rows is the coarsest. Over 1000 needs a coarse_solver"},
      {"single_precision",
       &own.single_precision,
       {},
       "Stores the cycle in single precision where the diagonal lies between 1e-15 and 1e15"},
      {"coarse_solver",
       &own.coarse_solver,
       {},
       "The solver on the coarsest level",
       "a dense generalised inverse"},
  };
}

void check_amg(const Options& options) {
  constexpr int largest_dense_inverse = 1000;
  const AmgOptions& amg = options.amg;
  if (amg.coordinates.cols() > 0 && amg.near_null_space.cols() > 0)
    fail("amg has both coordinates and a near_null_space; give one");
  if (amg.coarse_size > largest_dense_inverse && amg.coarse_solver.empty())
    fail("amg.coarse_size must be from 1 to {} unless there is an amg.coarse_solver, and is {}",
         largest_dense_inverse, amg.coarse_size);
}

}  // namespace

PreconditionerKind amg_preconditioner() {
  return {.name = "amg",
          .summary = "A V-cycle of algebraic multigrid by smoothed aggregation",
          .scope = Scope::whole_matrix,
          .keeps_symmetry = always,
          .needs_boundary_eliminated = true,
          .renumber = renumber_by_nodes,
          .options = amg_options,
          .check = check_amg,
          .analyse = analyse_as<Amg>};
}

}  // namespace spargo::detail

spargo::Smoother spargo::parse_smoother(std::string_view name) {
  Smoother smoother = Smoother::automatic;
  detail::smoother_choice(smoother).choose(name);
  return smoother;
}
