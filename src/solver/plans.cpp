// The automatic choice. docs/solvers.md gives the same rules in words.

#include "solver/plans.hpp"

#include "core/error.hpp"
#include "direct/factorisation.hpp"
#include "graph/fill_estimate.hpp"
#include "solver/option_table.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"
#include "solver/system_matrix.hpp"
#include "sparse/dominance.hpp"

namespace spargo::detail {
namespace {

using Plans = std::vector<Plan>;

constexpr std::string_view named = "named in the options";
constexpr std::string_view seems_definite = "Hermitian, with a diagonal of one sign";
constexpr std::string_view stronger = "a stronger preconditioner";
constexpr std::string_view works_always = "works with any matrix and preconditioner";
constexpr std::string_view not_definite = "Hermitian, and not definite";
constexpr std::string_view last_resort = "needs no pivots, so it can solve a singular system";

constexpr offset_t most_rows_of_small = 10000, multigrid_patience = 200;

/// A grid in two dimensions needs about as many iterations as it has points along two of its sides.
offset_t patience_for(const SparseOperator& matrix) {
  return std::clamp<offset_t>(std::llround(4 * std::sqrt(matrix.height().total())), 200, default_max_iters);
}

enum class Multigrid { unsuited, after_jacobi, first };

/// It needs vectors that A nearly maps to zero, and short rows. Its set-up costs about 120 iterations with
/// Jacobi on the CPU, and more on a GPU, where it is also many small launches.
Multigrid place_of_multigrid(const SparseOperator& matrix, const Options& options) {
  const offset_t rows = matrix.height().total();
  if (rows <= most_rows_of_small || matrix.longest_row() > 1000) return Multigrid::unsuited;
  if (sign_of_diagonal(matrix) == 0) return Multigrid::unsuited;

  const offset_t given_vectors =
      options.amg.near_null_space.cols() + options.amg.coordinates.cols() + options.null_space.cols();
  const double row_sum = given_vectors > 0 ? 0 : mean_row_sum(matrix);
  const bool on_host = matrix.queue()->context().is_host();
  const offset_t least_rows = on_host ? 50000 : 100000;
  const double largest_row_sum = on_host ? 1.0 / 55 : 1.0 / 90;
  if (rows >= least_rows && row_sum <= largest_row_sum) return Multigrid::first;
  return row_sum <= 0.05 ? Multigrid::after_jacobi : Multigrid::unsuited;
}

Plans plans_with_cg(Multigrid multigrid, std::string_view why_jacobi, offset_t patience) {
  Plans plans;
  if (multigrid == Multigrid::first)
    plans.push_back(
        {Method::cg, Precond::amg, "large, and like a diffusion or elasticity problem", multigrid_patience});
  plans.push_back({Method::cg, Precond::jacobi, why_jacobi, patience});
  if (multigrid == Multigrid::after_jacobi)
    plans.push_back({Method::cg, Precond::amg, stronger, multigrid_patience});
  plans.push_back({Method::cg, Precond::ic0, stronger, patience});
  return plans;
}

Plans plans_for_operator(const LinearOperator& op, const Options& options) {
  const Precond precond = options.precond == Precond::custom ? Precond::custom : Precond::none;
  if (options.method != Method::automatic) return {{options.method, precond, named}};
  if (!declares_hermitian(options.symmetry, op.type()))
    return {{Method::gmres, precond, "nothing is known of the operator"}};
  const Plan cg{Method::cg, precond, "declared Hermitian"};
  if (precond == Precond::custom) return {cg, {Method::gmres, precond, works_always}};
  return {
      cg,
      {.method = Method::minres, .precond = precond, .why = not_definite, .when = When::cg_found_indefinite}};
}

Plans choose_method(const SparseOperator& matrix, const Options& options) {
  const Plan gmres{Method::gmres, options.precond, works_always};
  const bool allows_cg = options.symmetry != Symmetry::general && keeps_symmetry(options.precond, options);
  if (allows_cg && may_be_definite(matrix)) return {{Method::cg, options.precond, seems_definite}, gmres};
  return {gmres};
}

Plans choose_precond(const SparseOperator& matrix, const Options& options) {
  constexpr std::string_view cheapest = "the cheapest preconditioner";
  const Method method = options.method;
  const offset_t patience = patience_for(matrix);
  Plans plans;
  switch (kind_of(method).demand) {
    case Demand::nothing:
      plans = {{method, Precond::jacobi, cheapest, patience}, {method, Precond::ilu0, stronger, patience}};
      if (place_of_multigrid(matrix, options) != Multigrid::unsuited)
        plans.push_back({method, Precond::amg, stronger, multigrid_patience});
      plans.push_back({method, Precond::ilut, stronger});
      break;
    case Demand::hermitian:
      plans = plans_with_cg(place_of_multigrid(matrix, options), cheapest, patience);
      for (Plan& plan : plans) plan.method = method;
      plans.back().patience = default_max_iters;
      break;
    case Demand::hermitian_and_definite: plans = {{method, Precond::jacobi, cheapest}}; break;
  }
  plans.push_back(
      {.method = method, .precond = Precond::none, .why = last_resort, .when = When::nothing_has_run});
  return plans;
}

Plans hermitian_iterations(const SparseOperator& matrix, const RowFacts& rows, Multigrid multigrid) {
  const offset_t patience = patience_for(matrix);
  const bool may_take_cg = sign_of_diagonal(matrix) != 0;
  Plans plans;
  if (may_take_cg) {
    plans = plans_with_cg(multigrid, seems_definite, patience);
    // Across ranks nothing that follows is stronger.
    if (!is_whole(matrix.height().split)) plans.back().patience = default_max_iters;
  }
  plans.push_back({.method = Method::minres,
                   .precond = rows.zero_diagonals == 0 ? Precond::jacobi : Precond::none,
                   .why = not_definite,
                   .patience = patience,
                   .when = may_take_cg ? When::cg_found_indefinite : When::always});
  return plans;
}

bool is_complex_symmetric(const SparseOperator& matrix, const Options& options) {
  if (!is_complex(matrix.type()) || options.symmetry == Symmetry::general) return false;
  return matrix.match_with(Mode::transposed) != Match::none;
}

Plans general_iterations(const SparseOperator& matrix, const Options& options, const RowFacts& rows,
                         Multigrid multigrid) {
  const offset_t patience = patience_for(matrix);
  Plans plans;
  if (rows.dominant) plans.push_back({Method::bicgstab, Precond::jacobi, "its diagonal dominates", patience});
  if (rows.zero_diagonals == 0) {
    const std::string_view why = is_complex_symmetric(matrix, options)
                                     ? "complex symmetric, with no zero on the diagonal"
                                     : "not Hermitian, with no zero on the diagonal";
    plans.push_back({Method::bicgstab, Precond::ilu0, why, patience});
  }
  if (multigrid != Multigrid::unsuited)
    plans.push_back({Method::gmres, Precond::amg, stronger, multigrid_patience});
  return plans;
}

/// The factors' multiplications run so much faster than a product's that this many for each nonzero take
/// about as long as the analysis, and the two together as long as 100 preconditioned iterations.
constexpr double products_of_cheap_factors = 3000;

/// A GPU does thousands of iterations while the host orders.
bool seems_cheap_to_factor(const SparseOperator& matrix, bool is_symmetric) {
  if (!matrix.queue()->context().is_host()) return false;
  const double estimate = estimated_multiplications(graph_of(*matrix.own_block()->structure()));
  return (is_symmetric ? 1 : 2) * estimate <=
         products_of_cheap_factors * static_cast<double>(matrix.entries());
}

Plans choose_both(const SparseOperator& matrix, const Options& options) {
  const RowFacts rows = row_facts(matrix);
  const bool hermitian = counts_as_hermitian(matrix, options.symmetry);
  const Multigrid multigrid = rows.dominant ? Multigrid::unsuited : place_of_multigrid(matrix, options);
  const bool may_factor = options.null_space.cols() == 0 && is_whole(matrix.height().split);

  Plans plans;
  // It is passed over where factoring would cost more than that many products with A.
  const auto add_direct = [&](std::string_view why, double products) {
    constexpr offset_t most_refinement_steps = 30;
    const double most_multiplications = products * static_cast<double>(matrix.entries() + 1);
    if (may_factor)
      plans.push_back({Method::direct, Precond::none, why, most_refinement_steps, most_multiplications});
  };

  const Plans iterations = hermitian ? hermitian_iterations(matrix, rows, multigrid)
                                     : general_iterations(matrix, options, rows, multigrid);
  if (!rows.dominant && matrix.height().total() <= most_rows_of_small) {
    add_direct("small, and its diagonal does not dominate", 5 * products_of_cheap_factors);
  } else if (may_factor && !rows.dominant && !(hermitian && multigrid != Multigrid::unsuited) &&
             seems_cheap_to_factor(matrix, hermitian)) {
    // An easy matrix is solved before it could even be ordered, so iterations get a short turn first.
    if (!iterations.empty() && iterations[0].method != Method::minres)
      plans.emplace_back(iterations[0]).patience = 40;
    add_direct("its factors are predicted to be cheap", 5 * products_of_cheap_factors);
  }
  const bool has_weighed_factors = !plans.empty();
  for (const Plan& plan : iterations) {
    plans.push_back(plan);
    // The first has then taken about as long as an ordering does, which gives the true cost.
    if (&plan == &iterations[0] && !has_weighed_factors && iterations.size() > 1 &&
        matrix.queue()->context().is_host())
      add_direct("iterations are slow, and the factors are cheap", 5 * products_of_cheap_factors);
  }
  add_direct("the factors are cheap enough", 200000);
  plans.push_back({Method::gmres, Precond::ilut, "the strongest preconditioner", patience_for(matrix)});
  add_direct("nothing cheaper is left", HUGE_VAL);
  plans.push_back({hermitian ? Method::minres : Method::gmres, Precond::none, last_resort});
  return plans;
}

}  // namespace

void check_options_suit(const LinearOperator& matrix, const Options& options) {
  const MethodKind method = kind_of(options.method);
  const bool is_sparse = dynamic_cast<const SparseOperator*>(&matrix) != nullptr;
  if (method.factorisation && !is_whole(matrix.height().split))
    fail("method {} needs the whole matrix on one rank; across ranks, try method gmres with precond ilut",
         method.name);
  if (method.only_precond && (!is_sparse || options.precond == Precond::custom))
    fail("method {} needs a sparse matrix, and takes no preconditioner", method.name);
  const bool needs_entries = options.precond != Precond::automatic && options.precond != Precond::none &&
                             options.precond != Precond::custom;
  if (needs_entries && !is_sparse)
    fail("precond {} needs a sparse matrix, and this operator has no stored entries",
         to_string(options.precond));
}

Plans plans_for(const LinearOperator& op, const Options& options) {
  check_options_suit(op, options);
  if (const auto only = kind_of(options.method).only_precond) return {{options.method, *only, named}};
  const auto* matrix = dynamic_cast<const SparseOperator*>(&op);
  if (!matrix) return plans_for_operator(op, options);

  const bool names_method = options.method != Method::automatic;
  const bool names_precond = options.precond != Precond::automatic;
  if (names_method && names_precond) return {{options.method, options.precond, named}};
  if (names_method) return choose_precond(*matrix, options);
  if (names_precond) return choose_method(*matrix, options);
  return choose_both(*matrix, options);
}

Plan first_plan(const Matrix& given) {
  check_square(given);
  const std::optional<Elimination> elimination = Elimination::of(given, survey_rows(given));
  const Matrix& matrix = elimination ? *elimination->reduced()->own_block() : given;
  const auto would_run = [&](const Plan& plan) {
    return plan.method != Method::direct ||
           predicted_cost(matrix.shared_from_this()).operations / 2 <= plan.most_multiplications;
  };
  const Plans plans = plans_for(matrix, {});
  return *std::ranges::find_if(plans, would_run);
}

}  // namespace spargo::detail
