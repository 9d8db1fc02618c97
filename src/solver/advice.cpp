#include "solver/advice.hpp"

#include "solver/facts.hpp"

#include <fmt/core.h>

#include <cmath>

namespace spargo::detail {
namespace {

/// A sentence, or nothing.
std::string proof_of_singularity(const Setup& setup, const Report& report) {
  if (!setup.sparse()) return {};
  if (const offset_t row = setup.facts().first_empty; row >= 0)
    return fmt::format("The matrix is singular: row {} (counting from 0) has only zeros.", row);
  // Only then is it worth the transpose.
  const bool may_lack_column = setup.facts().zero_diagonals > 0;
  if (const offset_t column = may_lack_column ? row_facts(*setup.sparse()->transposed()).first_empty : -1;
      column >= 0)
    return fmt::format("The matrix is singular: column {} (counting from 0) has only zeros.", column);
  for (const Attempt& attempt : report.attempts)
    if (attempt.method == Method::direct && attempt.reason == Reason::zero_pivot) return attempt.note;
  return {};
}

/// Where no null space was declared.
bool maps_constant_to_zero(const Setup& setup) {
  return setup.sparse() && setup.options().null_space.cols() == 0 && setup.facts().zero_diagonals == 0 &&
         mean_row_sum(*setup.sparse()) <= 4 * epsilon_of(setup.matrix()->type());
}

std::string weak_diagonal(const Setup& setup) {
  const RowFacts rows = setup.sparse() ? setup.facts() : RowFacts{.dominant = true};
  if (rows.zero_diagonals > 0)
    return fmt::format(" The diagonal is zero in {} of {} rows.", rows.zero_diagonals,
                       setup.matrix()->height().total());
  return rows.dominant ? "" : " The diagonal does not dominate.";
}

std::string_view something_stronger(const Setup& setup, const Report& report) {
  if (!setup.sparse()) return "a preconditioner nearer to the inverse";
  if (!is_whole(setup.split()))
    return report.precond == Precond::ilut  ? "a longer restart or fewer ranks"
           : report.precond == Precond::amg ? "more amg-steps, or method gmres with precond ilut"
                                            : "precond amg, or method gmres with precond ilut";
  if (report.method == Method::direct) return "new factors";
  if (report.method == Method::cg)
    return report.precond == Precond::amg ? "precond ic0, or method direct" : "precond amg, or method direct";
  return report.precond == Precond::ilut ? "a higher ilut-fill, a longer restart or method direct"
                                         : "method gmres with precond ilut, or method direct";
}

std::string what_happened(const Setup& setup, const Report& report) {
  switch (report.reason) {
    case Reason::max_iters:
      return fmt::format("The cap of {} iterations was reached.",
                         setup.options().max_iters.value_or(default_max_iters));
    case Reason::stagnated: return "Restarting no longer lowers the residual.";
    case Reason::diverged: return "The iterates grew without bound or became NaN.";
    default: return "The method broke down, and again after restarting.";
  }
}

}  // namespace

std::string waiver_note(const Setup& setup, const Report& report) {
  return fmt::format(
      "Rounding in {} precision keeps the residual above the default tolerance, but refinement shows that x "
      "has "
      "settled, with a relative error of about {:.0e}.",
      is_double(setup.matrix()->type()) ? "double" : "single", report.error_estimate.value_or(0));
}

std::string advice(const Setup& setup, const Report& report, const Symptoms& symptoms) {
  const bool at_precision = symptoms.is_rounding;
  const Method method = report.method;
  const bool in_double = is_double(setup.matrix()->type());
  const std::string_view or_double = in_double ? "" : ", or use double";
  if (report.reason == Reason::stopped) return "The monitor asked to stop.";
  if (report.reason == Reason::inconsistent)
    return fmt::format(
        "A part of b, {:.1e} of its norm, lies in the declared null space, so there is no solution; x is the "
        "least-squares one. Balance the sources and the boundary fluxes, or subtract that part from b.",
        report.relative_residual);
  if (!setup.preconditioner(setup.first_plan()).op)
    return fmt::format(
        "{} Try {}.", report.attempts.back().note,
        method == Method::direct ? "method auto, which also solves singular systems that have a solution"
        : report.precond == Precond::ilut ? "a higher ilut-pivot-floor, or method direct"
                                          : "method gmres with precond ilut, which finds its own diagonal");
  const bool needs_symmetry = method == Method::cg || method == Method::minres;
  if (needs_symmetry && setup.sparse() && !static_cast<const Stored&>(*setup.reduced()).is_hermitian())
    return fmt::format(
        "{} needs a matrix that is Hermitian, or real and symmetric, and this one is not. Try method gmres "
        "or bicgstab.",
        method == Method::cg ? "CG" : "MINRES");
  if (report.at_precision)
    return fmt::format(
        "The tolerance is below what {} precision allows for this matrix.{} Raise rtol{}.",
        in_double ? "double" : "single",
        report.error_estimate
            ? fmt::format(" x has settled, with a relative error of about {:.0e}.", *report.error_estimate)
            : "",
        or_double);
  if (symptoms.misses_only_scaled_test)
    return fmt::format(
        "The residual is small only beside the rows of the largest scale, and the others are not solved. Try "
        "{}; "
        "or those rows have no solution.",
        something_stronger(setup, report));

  const Options& options = setup.options();
  const bool tried_all = options.method == Method::automatic && options.precond == Precond::automatic &&
                         setup.sparse() && report.iterations != options.max_iters;
  const bool capped = report.reason == Reason::max_iters && !tried_all;
  if (maps_constant_to_zero(setup))
    return fmt::format(
        "{} Every row sums to zero, as in a pure Neumann problem, so the matrix is singular and not every b "
        "has a solution. Fix one unknown, or declare the constant as the null space.",
        capped ? what_happened(setup, report) + " Raise max-iters, or check b." : "No solution was found.");
  if (const std::string proof = capped ? "" : proof_of_singularity(setup, report); !proof.empty())
    return fmt::format(
        "{} No solution was found for this b. Check the boundary conditions, and for missing equations.",
        proof);
  if (!at_precision && tried_all && !is_whole(setup.split()))
    return "No plan reached the tolerance. Across ranks there is no direct solver, and each rank's factors "
           "leave out what joins it to the others. Try fewer ranks, or an order of rows that keeps "
           "neighbours together.";
  if (at_precision || (!capped && (tried_all || method == Method::direct)))
    return fmt::format(
        "{} The matrix is singular and this b has no solution, or it is so ill-conditioned or unevenly "
        "scaled that rounding swamps the residual. Check the boundary conditions and the scale of the "
        "rows{}.",
        tried_all ? "No plan reached the tolerance." : "The residual stopped falling.", or_double);
  if (method == Method::jacobi && report.reason != Reason::max_iters)
    return "Jacobi sweeps need a dominant diagonal and a small enough omega, and here they do not converge. "
           "Try a smaller omega, or method auto.";
  if (report.reason == Reason::indefinite)
    return method == Method::cg ? "The matrix or the preconditioner is indefinite, singular or not "
                                  "Hermitian, so CG cannot go on. Try method minres or gmres."
                                : "The preconditioner is indefinite or not Hermitian, so MINRES cannot go "
                                  "on. Try precond jacobi, or method gmres.";
  const std::string start = what_happened(setup, report) + weak_diagonal(setup);
  if (report.reason == Reason::max_iters)
    return fmt::format("{} Raise max-iters, or try {}.", start, something_stronger(setup, report));
  return fmt::format("{} Try {}; or the matrix is singular, and this b has no solution.", start,
                     something_stronger(setup, report));
}

}  // namespace spargo::detail
