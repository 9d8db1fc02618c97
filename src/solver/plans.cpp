// The automatic choice. docs/solvers.md gives the same rules in words.

#include "solver/plans.hpp"

#include "core/error.hpp"
#include "precond/precond.hpp"
#include "solver/direct.hpp"
#include "solver/elimination.hpp"
#include "solver/facts.hpp"
#include "solver/symmetry.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr std::string_view named = "named in the options";
constexpr std::string_view looks_definite = "Hermitian, with a diagonal of one sign";
constexpr std::string_view stronger = "a stronger preconditioner";
constexpr std::string_view works_always = "works with any matrix and preconditioner";
constexpr std::string_view not_definite = "Hermitian, and not definite";
constexpr std::string_view last_resort = "needs no pivots, so it can solve a singular system";

constexpr offset_t small = 10000, multigrid_patience = 200;

enum class Multigrid { no, second, first };

/// It needs vectors that A nearly maps to zero, and short rows. Its set-up costs about 120 iterations with
/// Jacobi on the CPU, and more on a GPU, where it is also many small launches.
Multigrid place_of_multigrid(const Stored& matrix, const Options& options) {
  if (matrix.height().total() <= small || matrix.longest_row() > 1000 || sign_of_diagonal(matrix) == 0)
    return Multigrid::no;
  const bool is_told =
      options.amg.near_null_space.cols() + options.amg.coordinates.cols() + options.null_space.cols() > 0;
  const double row_sum = is_told ? 0 : mean_row_sum(matrix);
  const bool pays = matrix.queue()->context().is_host()
                        ? matrix.height().total() >= 50000 && row_sum <= 1.0 / 55
                        : matrix.height().total() >= 100000 && row_sum <= 1.0 / 90;
  return pays ? Multigrid::first : row_sum <= 0.05 ? Multigrid::second : Multigrid::no;
}

/// CG's plans.
std::vector<Plan> for_definite(Multigrid multigrid, std::string_view why, offset_t patience) {
  std::vector<Plan> plans = {{Method::cg, Precond::jacobi, why, patience},
                             {Method::cg, Precond::ic0, stronger, patience}};
  if (multigrid == Multigrid::first)
    plans.insert(plans.begin(), {Method::cg, Precond::amg,
                                 "large, and like a diffusion or elasticity problem", multigrid_patience});
  if (multigrid == Multigrid::second)
    plans.insert(plans.begin() + 1, {Method::cg, Precond::amg, stronger, multigrid_patience});
  return plans;
}

std::vector<Plan> for_operator(const LinearOperator& op, const Options& options) {
  const Precond precond = options.precond == Precond::custom ? Precond::custom : Precond::none;
  if (options.precond != Precond::automatic && options.precond != precond)
    fail("precond {} needs a sparse matrix, and this operator has no stored entries",
         to_string(options.precond));
  if (options.method != Method::automatic) return {{options.method, precond, named}};
  if (!declares_hermitian(options.symmetry, op.type()))
    return {{Method::gmres, precond, "nothing is known of the operator"}};
  const Plan cg{Method::cg, precond, "declared Hermitian"};
  if (precond == Precond::custom) return {cg, {Method::gmres, precond, works_always}};
  return {
      cg,
      {.method = Method::minres, .precond = precond, .why = not_definite, .when = When::cg_found_indefinite}};
}

std::vector<Plan> choose_method(const Stored& matrix, const Options& options) {
  const Precond precond = options.precond;
  const Plan gmres{Method::gmres, precond, works_always};
  if (precond == Precond::ilut || precond == Precond::custom || options.symmetry == Symmetry::general ||
      !may_be_definite(matrix))
    return {gmres};
  return {{Method::cg, precond, looks_definite}, gmres};
}

std::vector<Plan> choose_precond(const Stored& matrix, const Options& options, offset_t patience) {
  constexpr std::string_view cheapest = "the cheapest preconditioner";
  const Method method = options.method;
  const Multigrid multigrid = method == Method::minres ? Multigrid::no : place_of_multigrid(matrix, options);
  std::vector<Plan> plans = {{method, Precond::jacobi, cheapest, patience}};
  if (method == Method::cg) {
    plans = for_definite(multigrid, cheapest, patience);
    plans.back().patience = default_max_iters;
  }
  if (method == Method::gmres || method == Method::bicgstab) {
    plans.push_back({method, Precond::ilu0, stronger, patience});
    if (multigrid != Multigrid::no) plans.push_back({method, Precond::amg, stronger, multigrid_patience});
    plans.push_back({method, Precond::ilut, stronger});
  }
  if (method == Method::minres) plans[0].patience = default_max_iters;
  plans.push_back(
      {.method = method, .precond = Precond::none, .why = last_resort, .when = When::nothing_has_run});
  return plans;
}

bool is_complex_symmetric(const Stored& matrix, const Options& options) {
  return is_complex(matrix.type()) && options.symmetry != Symmetry::general &&
         matrix.match_with(Mode::transposed) != Match::none;
}

std::vector<Plan> choose_both(const Stored& matrix, const Options& options, offset_t patience) {
  constexpr offset_t refinements = 30;
  const RowFacts rows = row_facts(matrix);
  const bool hermitian = counts_as_hermitian(matrix, options.symmetry);
  const bool definite = hermitian && may_be_definite(matrix);
  const auto direct = [&](std::string_view why, double products) {
    return Plan{Method::direct, Precond::none, why, refinements,
                products * static_cast<double>(matrix.entries() + 1)};
  };

  const Multigrid multigrid = rows.dominant ? Multigrid::no : place_of_multigrid(matrix, options);

  std::vector<Plan> plans =
      definite ? for_definite(multigrid, looks_definite, patience) : std::vector<Plan>{};
  // Across ranks nothing that follows is stronger.
  if (definite && !is_whole(matrix.height().split)) plans.back().patience = default_max_iters;
  if (!rows.dominant && matrix.height().total() <= small)
    plans.insert(plans.begin(), direct("small, and its diagonal does not dominate", 200));
  if (hermitian)
    plans.push_back({.method = Method::minres,
                     .precond = rows.zero_diagonals == 0 ? Precond::jacobi : Precond::none,
                     .why = not_definite,
                     .patience = patience,
                     .when = definite ? When::cg_found_indefinite : When::always});
  if (!hermitian && rows.dominant)
    plans.push_back({Method::bicgstab, Precond::jacobi, "its diagonal dominates", patience});
  if (!hermitian && rows.zero_diagonals == 0)
    plans.push_back({Method::bicgstab, Precond::ilu0,
                     is_complex_symmetric(matrix, options) ? "complex symmetric, with no zero on the diagonal"
                                                           : "not Hermitian, with no zero on the diagonal",
                     patience});
  if (!hermitian && multigrid != Multigrid::no)
    plans.push_back({Method::gmres, Precond::amg, stronger, multigrid_patience});
  plans.push_back(direct("the factors are cheap enough", 20000));
  plans.push_back({Method::gmres, Precond::ilut, "the strongest preconditioner", patience});
  plans.push_back(direct("nothing cheaper is left", std::numeric_limits<double>::infinity()));
  plans.push_back({hermitian ? Method::minres : Method::gmres, Precond::none, last_resort});
  if (options.null_space.cols() > 0 || !is_whole(matrix.height().split))
    std::erase_if(plans, [](const Plan& plan) { return plan.method == Method::direct; });
  return plans;
}

}  // namespace

void check_square(const LinearOperator& op) {
  const Extent rows = op.height(), cols = op.width();
  if (rows.total() != cols.total())
    fail("the matrix is {} x {}, and only a square one can be solved", rows.total(), cols.total());
  if (!same_split(rows.split, cols.split))
    fail("a solver needs the same partition for the rows and the columns");
}

std::vector<Plan> plans_for(const LinearOperator& op, const Options& options) {
  const Method method = options.method;
  const Precond precond = options.precond;
  const auto* matrix = dynamic_cast<const Stored*>(&op);
  if (method == Method::direct && !is_whole(op.height().split))
    fail(
        "method direct needs the whole matrix on one rank; across ranks, try method gmres with precond ilut");
  if (method == Method::jacobi || method == Method::direct) {
    if (!matrix || precond == Precond::custom)
      fail("method {} needs a sparse matrix, and takes no preconditioner", to_string(method));
    return {{method, method == Method::jacobi ? Precond::jacobi : Precond::none, named}};
  }
  if (!matrix) return for_operator(op, options);
  if (precond != Precond::automatic)
    return method == Method::automatic ? choose_method(*matrix, options)
                                       : std::vector<Plan>{{method, precond, named}};
  // A grid in two dimensions needs about as many iterations as it has points along two of its sides.
  const auto patience =
      std::clamp<offset_t>(std::llround(4 * std::sqrt(matrix->height().total())), 200, default_max_iters);
  return method == Method::automatic ? choose_both(*matrix, options, patience)
                                     : choose_precond(*matrix, options, patience);
}

Plan first_plan(const Matrix& whole) {
  check_square(whole);
  const std::optional<Elimination> elimination = Elimination::of(whole, survey_rows(whole));
  const Matrix& matrix = elimination ? *elimination->reduced()->own_block() : whole;
  const std::vector<Plan> plans = plans_for(matrix, {});
  return *std::find_if(plans.begin(), plans.end(), [&](const Plan& plan) {
    return plan.method != Method::direct || direct_work(matrix) <= plan.most_work;
  });
}

}  // namespace spargo::detail
