#include "solver/plans.hpp"

#include "core/error.hpp"
#include "direct/factorisation.hpp"
#include "solver/automatic.hpp"
#include "solver/option_table.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"
#include "solver/system_matrix.hpp"
#include "sparse/dominance.hpp"

namespace spargo::detail {
namespace {

using Plans = std::vector<Plan>;

constexpr std::string_view named = "named in the options";
constexpr std::string_view works_always = "works with any matrix and preconditioner";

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
  const bool allows_cg = options.symmetry != Symmetry::general &&
                         keeps_symmetry(options.precond, options, matrix.height().split);
  // These two are definite although the matrix is not.
  const bool suits_minres = options.precond == Precond::none || options.precond == Precond::jacobi;
  if (allows_cg && may_be_definite(matrix)) {
    Plans plans = {{Method::cg, options.precond, seems_definite}, gmres};
    if (suits_minres)
      plans.insert(plans.begin() + 1, {.method = Method::minres,
                                       .precond = options.precond,
                                       .why = not_definite,
                                       .when = When::cg_found_indefinite});
    return plans;
  }
  // Of the preconditioners that keep a Hermitian matrix's symmetry, this is known to keep a complex symmetric
  // one's.
  if (options.precond == Precond::jacobi && allows_cg && !matrix.is_hermitian() &&
      counts_as_complex_symmetric(matrix, options.symmetry))
    return {{Method::cocg, options.precond, "complex symmetric"}, gmres};
  return {gmres};
}

}  // namespace

void check_options_suit(const LinearOperator& matrix, const Options& options) {
  const MethodKind method = kind_of(options.method);
  const bool is_sparse = dynamic_cast<const SparseOperator*>(&matrix) != nullptr;
  if (method.only_precond && (!is_sparse || options.precond == Precond::custom))
    fail("method {} needs a sparse matrix, and takes no preconditioner", method.name);
  const bool needs_entries = options.precond != Precond::automatic && options.precond != Precond::none &&
                             options.precond != Precond::custom;
  if (needs_entries && !is_sparse)
    fail("precond {} needs a sparse matrix, and this operator has no stored entries",
         to_string(options.precond));
}

Plans plans_for(const LinearOperator& op, const Options& options, const KnownFill& fill) {
  check_options_suit(op, options);
  if (const auto only = kind_of(options.method).only_precond) return {{options.method, *only, named}};
  const auto* matrix = dynamic_cast<const SparseOperator*>(&op);
  if (!matrix) return plans_for_operator(op, options);

  const bool names_method = options.method != Method::automatic;
  const bool names_precond = options.precond != Precond::automatic;
  if (names_method && names_precond) return {{options.method, options.precond, named}};
  if (names_method) return choose_precond(*matrix, options);
  if (names_precond) return choose_method(*matrix, options);
  return choose_both(*matrix, options, fill);
}

Plan first_plan(const Matrix& given) {
  check_square(given);
  const std::optional<Elimination> elimination = Elimination::of(given, survey_rows(given));
  const Matrix& matrix = elimination ? *elimination->reduced()->own_block() : given;
  const auto would_run = [&](const Plan& plan) {
    return plan.method != Method::direct ||
           predicted_cost(matrix.shared_from_this()).operations / 2 <= plan.most_multiplications;
  };
  const Plans plans = plans_for(matrix, {}, KnownFill());
  return *std::ranges::find_if(plans, would_run);
}

}  // namespace spargo::detail
