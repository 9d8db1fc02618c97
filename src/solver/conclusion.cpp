#include "solver/conclusion.hpp"

namespace spargo::detail {
namespace {

constexpr const char* unmet_scaled_test =
    "The solve was stopped when the residual was small only beside the rows of the largest scale, so x may "
    "be wrong in the others. Let it run for more iterations.";

/// That of the last plan that ran, or else the last of all.
const Outcome& deciding_outcome(const Column& column) {
  for (auto outcome = column.outcomes.rbegin(); outcome != column.outcomes.rend(); ++outcome)
    if (outcome->has_run()) return *outcome;
  return column.outcomes.back();
}

std::string_view why_taken(const Plan& plan, Turn turn, bool is_first) {
  if (turn.is_resumed) return "nothing stronger helped, so it goes on";
  return is_first && turn.plan > 0 ? "earlier solves have shown it to be the cheapest" : plan.why;
}

/// All that the outcomes themselves say.
Report report_of_outcomes(const Setup& setup, const Column& column) {
  const Outcome& deciding = deciding_outcome(column);
  const bool was_needed = deciding.status != Outcome::Status::not_needed;
  const std::size_t plan = was_needed ? deciding.turn.plan : setup.first_plan();

  Report report;
  report.reason = deciding.result.reason;
  report.method = setup.plans()[plan].method;
  report.precond = setup.plans()[plan].precond;
  report.device = queue_of(column.iterate.x())->context().info().name;
  report.iterations = column.log.iterations();
  report.history = column.log.residual_history();
  report.error_estimate = deciding.error_estimate;
  report.setup_seconds = setup.seconds() + column.setup_seconds;
  if (!was_needed) return report;

  report.shift = setup.preconditioner(plan).shift;
  report.levels = setup.preconditioner(plan).levels;
  for (const Outcome& outcome : column.outcomes) {
    const Plan& tried = setup.plans()[outcome.turn.plan];
    report.attempts.push_back({.method = tried.method,
                               .precond = tried.precond,
                               .why = std::string(why_taken(tried, outcome.turn, report.attempts.empty())),
                               .reason = outcome.result.reason,
                               .note = outcome.note,
                               .iterations = outcome.iterations,
                               .relative_residual = outcome.relative_residual});
    report.costs.push_back(outcome.cost);
  }
  return report;
}

/// A run may have left an x with a smaller residual, for the sake of the scaled test or of the eliminated
/// rows.
void return_to_remembered_x(Iterate& iterate, const CorrectionResult& last) {
  const auto& best = iterate.best_remembered();
  if (!best || iterate.meets_plain_test()) return;
  const bool is_better = best->norms.plain < iterate.norms().plain && !last.ends_on_best_iterate;
  if (is_better || iterate.check().meets_plain_test(best->norms)) iterate.move_to(*best);
}

/// A huge x is the answer only where no later plan got within twice its residual. Gives whether it is.
bool return_to_set_aside_x(Column& column) {
  if (!column.set_aside || column.set_aside->norms.plain >= column.iterate.norms().plain / 2) return false;
  column.iterate.move_to(*column.set_aside);
  return true;
}

/// The iterate's norms leave out the part of b that no x can match. This puts the whole residual into the
/// report, and fails a converged solve where that part is too large.
void account_for_unsolvable_part(const SystemMatrix& matrix, Iterate& iterate, Report& report) {
  if (!matrix.null_space().empty()) iterate.set_norms(iterate.compute_residual());
  const ConvergenceCheck& check = iterate.check();
  const double unsolvable = std::hypot(check.in_null_space(), check.in_empty_rows());
  report.residual = std::hypot(iterate.norms().plain, unsolvable);
  report.relative_residual = check.relative(report.residual);
  if (!report.converged() || report.residual <= check.tolerance()) return;
  // Where the tolerance was waived, only a part that is above the rounding counts.
  if (report.error_estimate && unsolvable <= std::max(check.tolerance(), iterate.norms().plain)) return;
  report.reason = check.in_empty_rows() > check.in_null_space() ? Reason::stagnated : Reason::inconsistent;
}

/// Whether rounding is all that kept a system with a solution from converging.
bool failed_only_by_rounding(const Report& report, const Iterate& iterate) {
  if (report.reason != Reason::stagnated) return false;
  const bool has_solution =
      report.error_estimate || is_small_residual(report.relative_residual, iterate.x().type);
  const bool is_mostly_solvable_part = iterate.norms().plain > report.residual / 2;
  return has_solution && is_mostly_solvable_part;
}

}  // namespace

Conclusion conclude(const Setup& setup, Column& column) {
  Iterate& iterate = column.iterate;
  const CorrectionResult& last = deciding_outcome(column).result;
  Report report = report_of_outcomes(setup, column);
  Symptoms symptoms{.residual_is_rounding = last.is_at_precision};

  if (!report.converged() && !report.error_estimate) {
    return_to_remembered_x(iterate, last);
    if (return_to_set_aside_x(column)) symptoms.residual_is_rounding = true;
  }
  symptoms.misses_only_scaled_test = iterate.meets_plain_test() && !iterate.is_converged();
  const bool was_cut_short = report.reason == Reason::max_iters || report.reason == Reason::stopped;
  const bool passes_with_warning = was_cut_short && iterate.meets_plain_test();
  if (passes_with_warning) report.reason = Reason::converged;

  account_for_unsolvable_part(setup.matrix(), iterate, report);
  if (passes_with_warning && report.converged()) report.warning = unmet_scaled_test;
  report.at_precision = symptoms.residual_is_rounding && failed_only_by_rounding(report, iterate);
  return {std::move(report), symptoms};
}

}  // namespace spargo::detail
