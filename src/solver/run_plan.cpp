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
        iterate_(column.iterate) {}

  Outcome run(const Preconditioner& built) {
    const offset_t iterations_before = column_.log.iterations();
    Outcome outcome = built.op ? try_to_iterate(built) : pass_over(built);
    outcome.iterations = column_.log.iterations() - iterations_before;
    outcome.relative_residual = iterate_.relative_residual();
    log(Level::info, "{} with precond {}: {}", to_string(plan_.method), to_string(plan_.precond),
        to_string(outcome.result.reason));
    return outcome;
  }

 private:
  /// The first turn measures the first guess. Each leaves the residual with the method, where it has one.
  void find_residual(const KrylovMethod* method) {
    if (column_.outcomes.empty()) {
      iterate_.start(method);
      column_.log.start(iterate_.check().b_norm(), iterate_.norms().plain);
    } else if (method) {
      iterate_.compute_residual(method);
    }
  }

  bool is_first_guess_enough() const { return column_.outcomes.empty() && iterate_.is_converged(); }

  Outcome pass_over(const Preconditioner& failure) {
    find_residual(nullptr);
    if (is_first_guess_enough()) return {turn_, Status::not_needed, {Reason::converged}};
    return {turn_, Status::not_possible, {failure.failure}, failure.note};
  }

  /// A workspace may not fit, and GMRES takes more memory as it goes. As in the set-up, that is an error for
  /// the first plan, and a later one is passed over.
  Outcome try_to_iterate(const Preconditioner& built) {
    try {
      return iterate(built);
    } catch (const OutOfMemory& error) {
      if (turn_.plan == setup_.first_plan()) throw;
      const Preconditioner failure = does_not_fit(error, setup_.split());
      iterate_.set_norms(iterate_.compute_residual(nullptr));
      return pass_over(failure);
    }
  }

  Outcome iterate(const Preconditioner& built) {
    Workspace workspace = setup_.lease(turn_.plan, iterate_.mode(), queue_of(iterate_.x()));
    find_residual(workspace.get());
    if (is_first_guess_enough()) return {turn_, Status::not_needed, {Reason::converged}};

    const auto start = may_make_x_huge() ? std::optional(iterate_.snapshot()) : std::nullopt;
    Review review(setup_, turn_.plan, rivals_of(setup_, column_, turn_));
    const CorrectionResult result =
        run_defect_correction({.setup = setup_, .plan = turn_.plan, .limit = limit(), .review = &review},
                              std::move(workspace), iterate_, column_.log);
    Outcome outcome{turn_, Status::kept, result, built.note + (built.later_note ? built.later_note() : "")};
    if (result.reason == Reason::max_iters) outcome.successor = review.successor();
    if (outcome.successor)
      outcome.note += std::string(outcome.note.empty() ? "" : " ") +
                      "It was left, since the next plan was predicted to be cheaper.";
    if (result.is_at_precision) judge_by_refinement(outcome);
    if (built.is_singular && is_unsolved(outcome)) {
      outcome.result = {Reason::zero_pivot};
      outcome.error_estimate = std::nullopt;
    }
    if (start && has_made_x_huge(outcome)) set_aside(*start, outcome);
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
};

}  // namespace

std::vector<Outcome> run_plan(const Setup& setup, Turn turn, std::span<Column* const> columns) {
  const Stopwatch building;
  const Preconditioner& built = setup.preconditioner(turn.plan);
  if (turn.plan > setup.first_plan()) columns.front()->setup_seconds += building.seconds();

  // The methods take one column at a time, so the columns take turns with one workspace.
  std::vector<Outcome> outcomes;
  for (Column* column : columns) {
    const Stopwatch solving;
    outcomes.push_back(PlanRun(setup, turn, *column).run(built));
    column->solve_seconds += solving.seconds();
  }
  return outcomes;
}

}  // namespace spargo::detail
