#include "solver/run_plan.hpp"

#include "core/log.hpp"
#include "solver/refinement.hpp"
#include "solver/review.hpp"
#include "solver/turns.hpp"

namespace spargo::detail {
namespace {

using Status = Outcome::Status;

/// One plan's turn with one column.
class PlanRun {
 public:
  PlanRun(const Setup& setup, Turn turn, Column& column)
      : setup_(setup),
        options_(setup.options()),
        turn_(turn),
        plan_(setup.plans()[turn.plan]),
        column_(column),
        iterate_(column.iterate),
        iterations_before_(column.log.iterations()) {}

  /// The first turn takes the norms as those of the first guess.
  void take_residual(const ResidualNorms& norms, const Array& r) {
    if (!column_.outcomes.empty()) return;
    iterate_.start(norms, r);
    column_.log.start(iterate_.check().b_norm(), iterate_.norms().plain);
  }

  bool is_first_guess_enough() const { return column_.outcomes.empty() && iterate_.is_converged(); }
  Outcome not_needed() const { return completed({turn_, Status::not_needed, {Reason::converged}}); }

  Outcome pass_over(const Preconditioner& failure) {
    if (column_.outcomes.empty()) take_residual(iterate_.compute_residual(), {});
    if (is_first_guess_enough()) return not_needed();
    return completed({turn_, Status::not_possible, {failure.failure}, failure.note});
  }

  CorrectionTask start(const MethodVectors& vectors) {
    if (may_make_x_huge()) start_ = iterate_.snapshot();
    Review& review = review_.emplace(setup_, turn_.plan, rivals_of(setup_, column_, turn_));
    return {.iterate = iterate_, .log = column_.log, .vectors = vectors, .limit = limit(), .review = &review};
  }

  Outcome finish(const Preconditioner& built, const CorrectionResult& result) {
    Outcome outcome{turn_, Status::kept, result, built.note + (built.later_note ? built.later_note() : "")};
    if (review_ && result.reason == Reason::max_iters) outcome.successor = review_->successor();
    if (outcome.successor)
      outcome.note += std::string(outcome.note.empty() ? "" : " ") +
                      "It was left, since the next plan was predicted to be cheaper.";
    if (result.is_at_precision) judge_by_refinement(outcome);
    if (built.is_singular && is_unsolved(outcome)) {
      outcome.result = {Reason::zero_pivot};
      outcome.error_estimate = std::nullopt;
    }
    if (start_ && has_made_x_huge(outcome)) set_aside(*start_, outcome);
    return completed(outcome);
  }

 private:
  Outcome completed(Outcome outcome) const {
    outcome.iterations = column_.log.iterations() - iterations_before_;
    outcome.relative_residual = iterate_.relative_residual();
    log(Level::info, "{} with precond {}: {}", to_string(plan_.method), to_string(plan_.precond),
        to_string(outcome.result.reason));
    return outcome;
  }

  /// For a singular matrix. Its x can settle although the residual stays large.
  bool is_unsolved(const Outcome& outcome) const {
    const Reason reason = outcome.result.reason;
    if (outcome.error_estimate) return !is_small_residual(iterate_.relative_residual(), iterate_.x().type);
    return reason != Reason::converged && reason != Reason::stopped;
  }

  offset_t patience() const { return turn_.is_resumed ? default_max_iters : plan_.patience; }

  IterationLimit limit() const {
    const offset_t by_patience = column_.log.iterations() + patience();
    const bool is_patient = patience() == default_max_iters;
    const std::optional<offset_t> cap = options_.max_iters;
    if (cap && (is_patient || *cap <= by_patience)) return {.last = *cap, .is_cap = true};
    return {.last = by_patience, .is_cap = is_patient && turn_.plan == 0};
  }

  /// The default tolerance is waived where x has settled. One that was given is not, but refinement still
  /// tells a large residual that is all rounding from that of a singular system.
  void judge_by_refinement(Outcome& outcome) {
    const bool has_rtol = options_.rtol.has_value();
    if (has_rtol && is_small_residual(iterate_.relative_residual(), iterate_.x().type)) return;
    const offset_t last = options_.max_iters.value_or(column_.log.iterations() + patience());
    const std::optional<double> estimate = refine(setup_, turn_.plan, last, iterate_, column_.log);
    if (iterate_.is_converged()) {
      outcome.result.reason = Reason::converged;
    } else if (estimate) {
      outcome.error_estimate = estimate;
      if (!has_rtol) outcome.result.reason = Reason::converged;
    } else if (column_.log.monitor_asked_to_stop()) {
      outcome.result.reason = Reason::stopped;
    }
  }

  // The factors of a singular matrix can lower the residual with an x so large that its rounding then bars
  // any progress. Such an x is set aside, and the next plan starts where this one did.

  bool may_make_x_huge() const {
    const bool has_later_plan =
        turn_.plan + 1 < setup_.plans().size() && options_.precond == Precond::automatic;
    return has_later_plan && setup_.matrix().sparse() && plan_.precond != Precond::jacobi;
  }

  bool has_made_x_huge(const Outcome& outcome) {
    const Reason reason = outcome.result.reason;
    if (reason == Reason::converged || reason == Reason::stopped) return false;
    if (outcome.error_estimate || column_.log.has_reached_cap()) return false;
    if (is_small_residual(iterate_.relative_residual(), iterate_.x().type)) return false;
    return iterate_.norms().plain < 1000 * iterate_.rounding_level().plain;
  }

  void set_aside(const Iterate::Snapshot& start, Outcome& outcome) {
    std::optional<Iterate::Snapshot>& best = column_.set_aside;
    if (!best || iterate_.norms().plain < best->norms.plain) best = iterate_.snapshot();
    iterate_.move_to(start);
    outcome.status = Status::set_aside;
  }

  const Setup& setup_;
  const Options& options_;
  Turn turn_;
  const Plan& plan_;
  Column& column_;
  Iterate& iterate_;
  offset_t iterations_before_;
  std::optional<Iterate::Snapshot> start_;
  std::optional<Review> review_;
};

/// Nothing for a column whose first guess is enough. The workspaces are free again afterwards.
std::vector<std::optional<CorrectionResult>> correct_together(const Setup& setup, Turn turn,
                                                              std::span<Column* const> columns,
                                                              std::span<PlanRun> runs) {
  const Iterate& any = columns.front()->iterate;
  MethodRunner runner(setup, turn.plan, any.mode(), queue_of(any.x()), std::ssize(columns));
  std::vector<ConvergenceCheck::Measurement> starts;
  for (offset_t k = 0; k < std::ssize(columns); ++k)
    starts.push_back({&columns[k]->iterate.check(), columns[k]->iterate.x(), runner.vectors_of(k).residual});
  const std::vector<ResidualNorms> norms = ConvergenceCheck::measure(starts);

  std::vector<CorrectionTask> tasks;
  std::vector<offset_t> corrected;
  for (offset_t k = 0; k < std::ssize(columns); ++k) {
    runs[k].take_residual(norms[k], starts[k].r);
    if (runs[k].is_first_guess_enough()) continue;
    tasks.push_back(runs[k].start(runner.vectors_of(k)));
    corrected.push_back(k);
  }
  const std::vector<CorrectionResult> found = run_defect_correction(setup, turn.plan, runner, tasks);
  std::vector<std::optional<CorrectionResult>> results(columns.size());
  for (std::size_t k = 0; k < found.size(); ++k) results[corrected[k]] = found[k];
  return results;
}

std::vector<Outcome> outcomes_of(const Setup& setup, Turn turn, const Preconditioner& built,
                                 std::span<Column* const> columns) {
  std::vector<PlanRun> runs;
  runs.reserve(columns.size());
  for (Column* column : columns) runs.emplace_back(setup, turn, *column);
  std::vector<Outcome> outcomes;
  if (!built.op) {
    for (PlanRun& run : runs) outcomes.push_back(run.pass_over(built));
    return outcomes;
  }
  try {
    const auto results = correct_together(setup, turn, columns, runs);
    for (PlanRun& run : runs) {
      const std::optional<CorrectionResult>& result = results[outcomes.size()];
      outcomes.push_back(result ? run.finish(built, *result) : run.not_needed());
    }
    return outcomes;
  } catch (const OutOfMemory& error) {
    // A workspace may not fit, and GMRES takes more memory as it goes. As in the set-up, that is an error for
    // the first plan, and a later one is passed over. The driver tries a panel's columns again, each alone.
    if (turn.plan == setup.first_plan() || columns.front()->is_in_panel) throw;
    const Preconditioner failure = does_not_fit(error, setup.split());
    Iterate& iterate = columns.front()->iterate;
    iterate.set_norms(iterate.compute_residual());
    return {runs.front().pass_over(failure)};
  }
}

}  // namespace

std::vector<Outcome> run_plan(const Setup& setup, Turn turn, std::span<Column* const> columns) {
  const Stopwatch building;
  const Preconditioner& built = setup.preconditioner(turn.plan);
  const double seconds_now = building.seconds();

  const Stopwatch solving;
  std::vector<Outcome> outcomes = outcomes_of(setup, turn, built, columns);
  const double share = solving.seconds() / static_cast<double>(columns.size());
  for (Column* column : columns) column->solve_seconds += share;
  for (Outcome& outcome : outcomes) {
    outcome.cost.solve_seconds = share;
    if (turn.is_resumed) continue;
    outcome.cost.bytes = built.bytes;
    if (turn.plan <= setup.first_plan()) outcome.cost.setup_seconds = built.seconds;
  }
  if (turn.plan > setup.first_plan()) {
    columns.front()->setup_seconds += seconds_now;
    outcomes.front().cost.setup_seconds = seconds_now;
  }
  return outcomes;
}

}  // namespace spargo::detail
