#include "solver/advice.hpp"

#include "solver/option_table.hpp"
#include "solver/registry.hpp"

#include <fmt/core.h>

#include <cmath>

namespace spargo::detail {
namespace {

/// Each diagnosis gives its message, or nothing where it does not apply.
class Diagnoses {
 public:
  Diagnoses(const Setup& setup, const Report& report, const Symptoms& symptoms)
      : setup_(setup),
        matrix_(setup.matrix()),
        options_(setup.options()),
        report_(report),
        symptoms_(symptoms) {}

  /// The most certain come first.
  std::string first_that_applies() const {
    for (const auto diagnosis :
         {&Diagnoses::stopped, &Diagnoses::inconsistent, &Diagnoses::no_preconditioner,
          &Diagnoses::lacks_symmetry, &Diagnoses::preconditioner_lacks_symmetry,
          &Diagnoses::tolerance_too_small, &Diagnoses::small_rows_unsolved, &Diagnoses::pure_neumann,
          &Diagnoses::proven_singular, &Diagnoses::uneven_rows, &Diagnoses::weak_across_ranks,
          &Diagnoses::probably_singular, &Diagnoses::sweeps_fail, &Diagnoses::indefinite})
      if (std::string message = (this->*diagnosis)(); !message.empty()) return message;
    return too_weak();
  }

 private:
  std::string stopped() const {
    return report_.reason == Reason::stopped ? "The monitor asked to stop." : "";
  }

  std::string inconsistent() const {
    if (report_.reason != Reason::inconsistent) return {};
    return fmt::format(
        "A part of b, {:.1e} of its norm, lies in the declared null space, so there is no solution; x is the "
        "least-squares one. Balance the sources and the boundary fluxes, or subtract that part from b.",
        report_.relative_residual);
  }

  std::string no_preconditioner() const {
    const Preconditioner& first = setup_.preconditioner(setup_.first_plan());
    if (first.op) return {};
    std::string_view remedy = "method gmres with precond ilut, which finds its own diagonal";
    if (report_.precond == Precond::ilut) remedy = "a higher ilut-pivot-floor, or method direct";
    if (report_.precond == Precond::schur || report_.precond == Precond::ams ||
        first.failure != Reason::zero_pivot)
      remedy = "precond auto";
    if (report_.method == Method::direct)
      remedy = "method auto, which also solves singular systems that have a solution";
    return fmt::format("{} Try {}.", report_.attempts.empty() ? first.note : report_.attempts.back().note,
                       remedy);
  }

  std::string lacks_symmetry() const {
    if (kind_of(report_.method).demand == Demand::nothing) return {};
    const auto sparse = std::dynamic_pointer_cast<const SparseOperator>(matrix_.reduced());
    if (!sparse || sparse->is_hermitian()) return {};
    return fmt::format(
        "{} needs a matrix that is Hermitian, or real and symmetric, and this one is not. Try method gmres "
        "or bicgstab.",
        method_in_capitals());
  }

  std::string preconditioner_lacks_symmetry() const {
    if (kind_of(report_.method).demand == Demand::nothing || symptoms_.residual_is_rounding) return {};
    if (report_.precond == Precond::custom || keeps_symmetry(report_.precond, options_, matrix_.split()))
      return {};
    return fmt::format(
        "{} needs a symmetric preconditioner, and with these options {} is not. Try method gmres.",
        method_in_capitals(), to_string(report_.precond));
  }

  std::string tolerance_too_small() const {
    if (!report_.at_precision) return {};
    std::string message = fmt::format("The tolerance is below what {} precision allows for this matrix.",
                                      is_in_double() ? "double" : "single");
    if (report_.error_estimate)
      message +=
          fmt::format(" x has settled, with a relative error of about {:.0e}.", *report_.error_estimate);
    return message + fmt::format(" Raise rtol{}.", or_use_double());
  }

  std::string small_rows_unsolved() const {
    if (!symptoms_.misses_only_scaled_test) return {};
    return fmt::format(
        "The residual is small only beside the rows of the largest scale, and the others are not solved. "
        "Try {}; or those rows have no solution.",
        something_stronger());
  }

  std::string pure_neumann() const {
    if (!matrix_.sparse() || !matrix_.null_space().empty()) return {};
    if (matrix_.facts().zero_diagonals > 0) return {};
    const bool maps_constant_to_zero =
        survey_row_sums(*matrix_.sparse()).mean <= 4 * epsilon_of(matrix_.given()->type());
    if (!maps_constant_to_zero) return {};
    return fmt::format(
        "{} Every row sums to zero, as in a pure Neumann problem, so the matrix is singular and not every b "
        "has a solution. Fix one unknown, or declare the constant as the null space.",
        was_cut_short() ? what_happened() + " Raise max-iters, or check b." : "No solution was found.");
  }

  std::string proven_singular() const {
    const std::string proof = was_cut_short() ? "" : proof_of_singularity();
    if (proof.empty()) return {};
    return proof +
           " No solution was found for this b. Check the boundary conditions, and for missing equations.";
  }

  std::string uneven_rows() const {
    if (!matrix_.sparse() || matrix_.rows_by_scale().empty()) return {};
    const std::vector<RowScale>& scales = matrix_.rows_by_scale();
    // Boundary rows have one or two scales of their own, and are eliminated.
    constexpr std::size_t least_decades = 10;
    if (scales.size() < least_decades) return {};
    return fmt::format(
        "{} The rows have {} different powers of ten, and rounding in the largest may swamp the residual. "
        "Divide each row of A and b by that row's largest entry, or use the factors without a solver.",
        has_tried_all_plans() ? "No plan reached the tolerance." : what_happened(), scales.size());
  }

  std::string weak_across_ranks() const {
    if (symptoms_.residual_is_rounding || !has_tried_all_plans() || fits_one_rank(*matrix_.sparse()))
      return {};
    return "No plan reached the tolerance, and the matrix is too large for the direct solver, which runs on "
           "one "
           "rank. Try fewer ranks, or precond schwarz with more overlap.";
  }

  std::string probably_singular() const {
    const bool nothing_is_stronger =
        has_tried_all_plans() || (report_.method == Method::direct && !was_cut_short());
    if (!nothing_is_stronger && !symptoms_.residual_is_rounding) return {};
    return fmt::format(
        "{} The matrix is singular and this b has no solution, or it is so ill-conditioned or unevenly "
        "scaled that rounding swamps the residual. Check the boundary conditions and the scale of the "
        "rows{}.",
        has_tried_all_plans() ? "No plan reached the tolerance." : "The residual stopped falling.",
        or_use_double());
  }

  std::string sweeps_fail() const {
    if (report_.method != Method::jacobi || report_.reason == Reason::max_iters) return {};
    return "Jacobi sweeps need a dominant diagonal and a small enough omega, and here they do not converge. "
           "Try a smaller omega, or method auto.";
  }

  std::string indefinite() const {
    if (report_.reason != Reason::indefinite) return {};
    if (report_.method == Method::minres)
      return "The preconditioner is indefinite or not Hermitian, so MINRES cannot go on. Try precond jacobi, "
             "or method gmres.";
    return fmt::format(
        "The matrix or the preconditioner is indefinite, singular or not Hermitian, so {} cannot go on. Try "
        "method minres or gmres.",
        method_in_capitals());
  }

  std::string too_weak() const {
    const std::string start = what_happened() + remark_on_diagonal();
    if (report_.reason == Reason::max_iters)
      return fmt::format("{} Raise max-iters, or try {}.", start, something_stronger());
    return fmt::format("{} Try {}; or the matrix is singular, and this b has no solution.", start,
                       something_stronger());
  }

  // The parts of those messages.

  bool is_in_double() const { return is_double(matrix_.given()->type()); }
  std::string_view or_use_double() const { return is_in_double() ? "" : ", or use double"; }

  std::string method_in_capitals() const {
    std::string name(to_string(report_.method));
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    return name;
  }

  bool has_tried_all_plans() const {
    const bool is_automatic = options_.method == Method::automatic && options_.precond == Precond::automatic;
    return is_automatic && matrix_.sparse() && report_.iterations != options_.max_iters;
  }

  bool was_cut_short() const { return report_.reason == Reason::max_iters && !has_tried_all_plans(); }

  std::string what_happened() const {
    switch (report_.reason) {
      case Reason::max_iters:
        return fmt::format("The cap of {} iterations was reached.",
                           options_.max_iters.value_or(default_max_iters));
      case Reason::stagnated: return "Restarting no longer lowers the residual.";
      case Reason::diverged: return "The iterates grew without bound or became NaN.";
      default: return "The method broke down, and again after restarting.";
    }
  }

  std::string proof_of_singularity() const {
    if (!matrix_.sparse()) return {};
    const RowFacts& rows = matrix_.facts();
    if (rows.first_empty >= 0)
      return fmt::format("The matrix is singular: row {} (counting from 0) has only zeros.",
                         as_given(matrix_.split(), rows.first_empty));
    // An empty column has a zero on the diagonal, so only then is it worth the transpose.
    if (rows.zero_diagonals > 0) {
      const offset_t column = row_facts(*matrix_.sparse()->transposed()).first_empty;
      if (column >= 0)
        return fmt::format("The matrix is singular: column {} (counting from 0) has only zeros.",
                           as_given(matrix_.split(), column));
    }
    for (const Attempt& attempt : report_.attempts)
      if (attempt.method == Method::direct && attempt.reason == Reason::zero_pivot) return attempt.note;
    return {};
  }

  std::string remark_on_diagonal() const {
    if (!matrix_.sparse()) return {};
    const RowFacts& rows = matrix_.facts();
    if (rows.zero_diagonals > 0)
      return fmt::format(" The diagonal is zero in {} of {} rows.", rows.zero_diagonals,
                         matrix_.given()->height().total());
    return rows.dominant ? "" : " The diagonal does not dominate.";
  }

  std::string_view something_stronger() const {
    const Precond precond = report_.precond;
    if (!matrix_.sparse()) return "a preconditioner nearer to the inverse";
    if (precond == Precond::ilut && !is_whole(matrix_.split()))
      return "a longer restart, precond schwarz or method direct";
    if (report_.method == Method::direct) return "new factors";
    if (precond == Precond::ams)
      return "method direct, if ams.gradient has the directions of the edges' unknowns";
    if (report_.method == Method::cg)
      return precond == Precond::amg ? "precond ic0, or method direct" : "precond amg, or method direct";
    if (precond == Precond::ilut) return "a higher ilut-fill, a longer restart or method direct";
    return "method gmres with precond ilut, or method direct";
  }

  const Setup& setup_;
  const SystemMatrix& matrix_;
  const Options& options_;
  const Report& report_;
  const Symptoms& symptoms_;
};

}  // namespace

std::string message_for(const Setup& setup, const Report& report, const Symptoms& symptoms) {
  if (!report.converged()) return Diagnoses(setup, report, symptoms).first_that_applies();
  if (!report.error_estimate) return {};
  return fmt::format(
      "Rounding in {} precision keeps the residual above the default tolerance, but refinement shows that "
      "x has settled, with a relative error of about {:.0e}.",
      is_double(setup.matrix().given()->type()) ? "double" : "single", *report.error_estimate);
}

}  // namespace spargo::detail
