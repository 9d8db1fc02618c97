// The automatic choice. docs/solvers.md gives the same rules in words.

#include "solver/plans.hpp"

#include "core/error.hpp"
#include "precond/precond.hpp"
#include "solver/direct.hpp"
#include "solver/facts.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr std::string_view named = "named in the options";
constexpr std::string_view looks_definite = "Hermitian, with a diagonal of one sign";
constexpr std::string_view stronger = "a stronger preconditioner";
constexpr std::string_view last_resort = "needs no pivots, so it can solve a singular system";

std::vector<Plan> choose_method(const Matrix& matrix, Precond precond) {
  const Plan gmres{Method::gmres, precond, "works with any matrix and preconditioner"};
  if (precond == Precond::ilut || precond == Precond::custom || !may_be_definite(matrix)) return {gmres};
  return {{Method::cg, precond, looks_definite}, gmres};
}

std::vector<Plan> choose_precond(Method method, offset_t patience) {
  std::vector<Plan> plans = {{method, Precond::jacobi, "the cheapest preconditioner", patience}};
  if (method == Method::cg) plans.push_back({method, Precond::ic0, stronger});
  if (method == Method::gmres || method == Method::bicgstab) {
    plans.push_back({method, Precond::ilu0, stronger, patience});
    plans.push_back({method, Precond::ilut, stronger});
  }
  if (method == Method::minres) plans[0].patience = default_max_iters;
  plans.push_back(
      {.method = method, .precond = Precond::none, .why = last_resort, .when = When::nothing_has_run});
  return plans;
}

std::vector<Plan> choose_both(const Matrix& matrix, offset_t patience) {
  constexpr offset_t small = 10000, refinements = 30;
  const RowFacts rows = row_facts(matrix);
  const bool hermitian = matrix.is_hermitian(), definite = may_be_definite(matrix);
  const auto direct = [&](std::string_view why, double products) {
    return Plan{Method::direct, Precond::none, why, refinements,
                products * static_cast<double>(matrix.values().size + 1)};
  };

  std::vector<Plan> plans;
  if (!rows.dominant && matrix.rows() <= small)
    plans.push_back(direct("small, and its diagonal does not dominate", 200));
  if (definite) {
    plans.push_back({Method::cg, Precond::jacobi, looks_definite, patience});
    plans.push_back({Method::cg, Precond::ic0, stronger, patience});
  }
  if (hermitian)
    plans.push_back({.method = Method::minres,
                     .precond = rows.zero_diagonals == 0 ? Precond::jacobi : Precond::none,
                     .why = "Hermitian, and not definite",
                     .patience = patience,
                     .when = definite ? When::cg_found_indefinite : When::always});
  if (!hermitian && rows.dominant)
    plans.push_back({Method::bicgstab, Precond::jacobi, "its diagonal dominates", patience});
  if (!hermitian && rows.zero_diagonals == 0)
    plans.push_back(
        {Method::bicgstab, Precond::ilu0, "not Hermitian, with no zero on the diagonal", patience});
  plans.push_back(direct("the factors are cheap enough", 20000));
  plans.push_back({Method::gmres, Precond::ilut, "the strongest preconditioner", patience});
  plans.push_back(direct("nothing cheaper is left", std::numeric_limits<double>::infinity()));
  plans.push_back({hermitian ? Method::minres : Method::gmres, Precond::none, last_resort});
  return plans;
}

}  // namespace

std::vector<Plan> plans_for(const LinearOperator& op, const Options& options) {
  const Method method = options.method;
  const Precond precond = options.precond;
  const auto* matrix = dynamic_cast<const Matrix*>(&op);
  if (op.rows() != op.cols())
    fail("the matrix is {} x {}, and only a square one can be solved", op.rows(), op.cols());
  if (method == Method::jacobi || method == Method::direct) {
    if (!matrix || precond == Precond::custom)
      fail("method {} needs a sparse matrix, and takes no preconditioner", to_string(method));
    return {{method, method == Method::jacobi ? Precond::jacobi : Precond::none, named}};
  }
  if (!matrix) {
    if (precond != Precond::automatic && precond != Precond::none && precond != Precond::custom)
      fail("precond {} needs a sparse matrix, and this operator has no stored entries", to_string(precond));
    return {{method == Method::automatic ? Method::gmres : method,
             precond == Precond::custom ? precond : Precond::none,
             method == Method::automatic ? "nothing is known of the operator" : named}};
  }
  if (precond != Precond::automatic)
    return method == Method::automatic ? choose_method(*matrix, precond)
                                       : std::vector<Plan>{{method, precond, named}};
  // A grid in two dimensions needs about as many iterations as it has points along two of its sides.
  const auto patience =
      std::clamp<offset_t>(std::llround(4 * std::sqrt(matrix->rows())), 200, default_max_iters);
  return method == Method::automatic ? choose_both(*matrix, patience) : choose_precond(method, patience);
}

Plan first_plan(const Matrix& matrix) {
  const std::vector<Plan> plans = plans_for(matrix, {});
  return *std::find_if(plans.begin(), plans.end(), [&](const Plan& plan) {
    return plan.method != Method::direct || direct_work(matrix) <= plan.most_work;
  });
}

}  // namespace spargo::detail
