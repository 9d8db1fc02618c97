#include "solver/defect_correction.hpp"

#include "core/log.hpp"
#include "solver/registry.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

/// A residual of at most this many times its rounding level is taken to be all rounding.
constexpr double rounding_margin = 4;
/// The loop gives up after this many runs in a row that have hardly lowered the residual.
constexpr int most_idle_runs = 3;

/// Which of the two convergence tests a run works on.
enum class Aim { plain_test, scaled_test };

/// What becomes of a correction that raises the residual.
enum class IfWorse {
  drop,
  keep_on_trial,  ///< The solve goes back to the x before it if it ends no lower.
  keep,
};

/// One run of the method, and what came of its correction.
struct Run {
  Aim aim;
  Stop stop;
  IfWorse if_worse;
  bool was_kept;
  double share_left;  ///< Of the residual, by the aim's measure.
};

using Measurement = ConvergenceCheck::Measurement;

/// The loop of one column, cut at the points where the columns work together: the method's run, and the
/// measuring of a residual.
class DefectCorrection {
 public:
  DefectCorrection(const Setup& setup, std::size_t plan, const CorrectionTask& task)
      : setup_(setup),
        task_(task),
        matrix_(setup.matrix()),
        elimination_(setup.elimination_for(plan)),
        kind_(kind_of(setup.plans()[plan].method)),
        iterate_(task.iterate),
        check_(iterate_.check()),
        log_(task.log),
        earlier_iterations_(log_.iterations()) {
    if (!has_iterations_left()) result_ = {Reason::max_iters};
  }

  /// Nothing while the loop goes on.
  const std::optional<CorrectionResult>& result() const { return result_; }

  // With an elimination, the loop starts from an x whose fixed unknowns are right.

  Measurement first_candidate() {
    iterate_.remember();
    return {&check_, iterate_.x(), task_.vectors.residual};
  }

  /// Leaves x finite where those unknowns overflow.
  void start_from(const ResidualNorms& norms) {
    iterate_.set_norms(norms);
    if (norms.is_finite()) return;
    if (const auto& best = iterate_.best_remembered()) iterate_.move_to(*best);
    result_ = {Reason::diverged};
  }

  // Each turn of the loop has these three steps.

  /// Null where all that is left is in the eliminated rows: solving those again is then the whole correction.
  MethodRun* prepare_run(const MethodRunner& runner) {
    aim_ = check_.scaled_test_leads(iterate_.norms()) ? Aim::scaled_test : Aim::plain_test;
    request_ = MethodRun{{}, task_.vectors};
    const double size = prepare_residual(*request_);
    if (size == 0) {
      request_.reset();
      return nullptr;
    }
    Goal& goal = request_->goal = goal_for(aim_, size);
    log_.listen_to(goal, [this, &runner, unit = goal.unit] {
      const Term x = iterate_.x() + unit * runner.correction_so_far();
      return task_.refined_x ? *task_.refined_x + x : x;
    });
    if (task_.review) task_.review->watch(goal, log_.iterations() - earlier_iterations_);
    return &*request_;
  }

  /// The corrected x, which takes the place of the correction.
  Measurement next_candidate() {
    const Array& d = task_.vectors.correction;
    Term corrected = iterate_.x();
    if (request_) {
      log_.count(request_->result.iterations);
      corrected = corrected + request_->goal.unit * (elimination_ ? elimination_->is_free() * d : Term(d));
    }
    evaluate(d, corrected);
    matrix_.null_space().remove_from_solution(iterate_.mode(), d);
    using Scaled = ConvergenceCheck::Scaled;
    return {&check_, d, task_.vectors.residual,
            aim_ == Aim::scaled_test ? Scaled::always : Scaled::where_it_decides};
  }

  void judge_candidate(const ResidualNorms& norms) {
    const Run run = take_or_drop(aim_, request_ ? request_->result.stop : Stop::reached, norms);
    take_stock(run);
    result_ = verdict(run);
    if (result_) {
      result_->ends_on_best_iterate = run.if_worse == IfWorse::keep;
    } else if (!run.was_kept) {
      iterate_.compute_residual(task_.vectors.residual);
    }
  }

 private:
  bool has_iterations_left() const { return log_.iterations() < task_.limit.last; }

  /// Confines the residual to the free unknowns, gives its rows weights where the aim needs those, and gives
  /// its norm.
  double prepare_residual(MethodRun& request) {
    const Array* is_free = elimination_ ? &elimination_->is_free() : nullptr;
    const Term weights = aim_ == Aim::scaled_test ? check_.row_weights(is_free) : Term();
    const Array& r = request.vectors.residual;
    if (is_free) evaluate(r, *is_free * r);
    const double size = is_free ? norm_of(r) : iterate_.norms().plain;
    if (weights && size > 0) {
      // The weighted norm starts where the plain one stands, so that the method's estimates go on from there.
      const double factor = std::min(size / norm_of(weights * r), largest_of(r.type));
      request.row_weights = evaluated(queue_of(r), convert(weights * factor, real_of(r.type)));
    }
    return size;
  }

  Goal goal_for(Aim aim, double size) const {
    const double epsilon = epsilon_of(iterate_.x().type);
    // A method's own estimate falls for ever, so it is never asked for more than the precision can show.
    double wanted = std::max({check_.target(), epsilon * check_.b_norm(), epsilon * size});
    if (aim == Aim::scaled_test) {
      // Where the fixed rows alone meet the plain test, the others are solved as if they were the whole
      // system.
      const double margin = log_.iterations() == 0 ? scaled_test_slack : 2;
      wanted = size / check_.excess(iterate_.norms()) / margin;
    }
    if (estimate_has_misled_) wanted = std::min(wanted, size / 2) / 2;

    Goal goal;
    goal.unit = std::ldexp(1.0, std::ilogb(size));
    goal.target = std::max(wanted / goal.unit, epsilon);
    goal.most_iterations = task_.limit.last - log_.iterations();
    goal.earlier_runs = runs_;
    goal.earlier_breakdowns = breakdowns_;
    return goal;
  }

  IfWorse rule_if_worse(Stop stop) const {
    const bool is_at_cap = task_.limit.is_cap && stop == Stop::out_of_iterations;
    if (kind_.minimises_error && (is_at_cap || log_.monitor_asked_to_stop())) return IfWorse::keep;
    // An inner solver that dropped its only correction would give zero, which stops the outer method.
    if (setup_.is_inner() && is_at_cap && runs_ == 0) return IfWorse::keep;
    // The terms that an inexact elimination leaves out show in the first residual, and the next run removes
    // them.
    const bool left_terms_out = elimination_ && !elimination_->is_exact();
    if (left_terms_out && stop == Stop::reached && !estimate_has_misled_) return IfWorse::keep_on_trial;
    return IfWorse::drop;
  }

  double size_for(Aim aim, const ResidualNorms& norms) const {
    return aim == Aim::scaled_test ? check_.excess(norms) : norms.plain;
  }

  /// Takes the candidate, whose norms those are, unless the rule says otherwise.
  Run take_or_drop(Aim aim, Stop stop, const ResidualNorms& after) {
    const ResidualNorms before = iterate_.norms();
    log(Level::debug, "residual {:.3e}, scaled {:.3e}, after {} iterations", after.plain, after.scaled,
        log_.iterations());

    const IfWorse if_worse = after.is_finite() ? rule_if_worse(stop) : IfWorse::drop;
    const bool helps = size_for(aim, after) < size_for(aim, before);
    if (!helps && if_worse == IfWorse::drop) return {aim, stop, if_worse, false, 1};

    const bool spoils_plain_norm = after.plain > before.plain && !check_.meets_plain_test(after);
    const bool may_be_regretted = aim == Aim::scaled_test || if_worse != IfWorse::keep;
    if (spoils_plain_norm && may_be_regretted) iterate_.remember();
    iterate_.move_to({task_.vectors.correction, after});
    return {aim, stop, if_worse, true, size_for(aim, after) / size_for(aim, before)};
  }

  /// Whether the method believed that it was done, while the true residual disagrees.
  bool was_misled(const Run& run) const {
    return run.stop == Stop::reached && (run.aim == Aim::scaled_test || !iterate_.meets_plain_test());
  }

  static bool broke_down(const Run& run) { return run.stop == Stop::breakdown || run.stop == Stop::diverged; }

  void take_stock(const Run& run) {
    ++runs_;
    if (broke_down(run)) ++breakdowns_;
    if (was_misled(run)) estimate_has_misled_ = true;
    // A restart may crawl and still get there, but a run that claims to be done must gain much.
    const bool made_progress = run.share_left < (was_misled(run) ? 0.75 : 0.9999);
    idle_runs_ = made_progress ? 0 : idle_runs_ + 1;
  }

  /// Nothing where the loop goes on.
  std::optional<CorrectionResult> verdict(const Run& run) {
    if (iterate_.is_converged()) return {{Reason::converged}};
    if (log_.monitor_asked_to_stop()) return {{Reason::stopped}};
    if (run.stop == Stop::too_slow) return {{Reason::max_iters}};
    if (run.stop == Stop::indefinite) return {{Reason::indefinite}};
    if (run.stop == Stop::out_of_iterations && !has_iterations_left()) return {{Reason::max_iters}};
    if (idle_runs_ > 0 && only_rounding_fails_scaled_test()) return {{Reason::converged}};
    if (was_misled(run) && rounding_bars_default_tolerance())
      return {{.reason = Reason::stagnated, .is_at_precision = true}};
    if (idle_runs_ == most_idle_runs || would_repeat(run)) return give_up(run);
    if (!has_iterations_left()) return {{Reason::max_iters}};
    return std::nullopt;
  }

  bool only_rounding_fails_scaled_test() {
    if (!iterate_.meets_plain_test()) return false;
    return iterate_.norms().scaled <= rounding_margin * iterate_.rounding_level().scaled;
  }

  /// Whether no further run can meet the plain test, so that iterative refinement had better take over at
  /// once.
  bool rounding_bars_default_tolerance() {
    const bool is_default = !setup_.options().rtol && !task_.refined_x;
    if (!is_default || !matrix_.sparse() || iterate_.meets_plain_test()) return false;
    const double level = iterate_.rounding_level().plain;
    return iterate_.norms().plain <= rounding_margin * level && check_.target() < level / 10;
  }

  /// Whether the next run would diverge in just the same way.
  bool would_repeat(const Run& run) const {
    return run.stop == Stop::diverged && !run.was_kept && !kind_.varies_after_breakdown;
  }

  /// An operator has no entries to give a rounding level, so there the method's own estimate must tell.
  bool is_residual_all_rounding(const Run& run) {
    if (iterate_.meets_plain_test()) return false;
    if (!matrix_.sparse()) return was_misled(run);
    return iterate_.norms().plain <= rounding_margin * iterate_.rounding_level().plain;
  }

  CorrectionResult give_up(const Run& run) {
    if (is_residual_all_rounding(run)) return {.reason = Reason::stagnated, .is_at_precision = true};
    if (run.stop == Stop::diverged) return {Reason::diverged};
    if (run.stop == Stop::breakdown) return {Reason::breakdown};
    return {Reason::stagnated};
  }

  const Setup& setup_;
  const CorrectionTask& task_;
  const SystemMatrix& matrix_;
  const Elimination* elimination_;
  MethodKind kind_;
  Iterate& iterate_;
  ConvergenceCheck& check_;
  IterationLog& log_;
  offset_t earlier_iterations_;  ///< Those of other plans.

  Aim aim_ = Aim::plain_test;
  std::optional<MethodRun> request_;
  std::optional<CorrectionResult> result_;
  int runs_ = 0, breakdowns_ = 0, idle_runs_ = 0;
  bool estimate_has_misled_ = false;  ///< If so, later runs are asked for some margin.
};

}  // namespace

std::vector<CorrectionResult> run_defect_correction(const Setup& setup, std::size_t plan,
                                                    MethodRunner& runner,
                                                    std::span<const CorrectionTask> tasks) {
  std::vector<DefectCorrection> columns;
  columns.reserve(tasks.size());
  for (const CorrectionTask& task : tasks) columns.emplace_back(setup, plan, task);

  using FixedRows = ConvergenceCheck::FixedRows;
  const bool has_elimination = setup.elimination_for(plan) != nullptr;
  const auto is_going_on = [](const DefectCorrection& column) { return !column.result(); };
  const auto measure_candidates = [&](const auto& give, const auto& take) {
    std::vector<Measurement> candidates;
    for (DefectCorrection& column : columns)
      if (is_going_on(column)) candidates.push_back((column.*give)());
    const auto norms = ConvergenceCheck::measure(
        candidates, has_elimination ? FixedRows::solved_first : FixedRows::as_they_are);
    auto next = norms.begin();
    for (DefectCorrection& column : columns)
      if (is_going_on(column)) (column.*take)(*next++);
  };

  if (has_elimination) measure_candidates(&DefectCorrection::first_candidate, &DefectCorrection::start_from);
  while (std::ranges::any_of(columns, is_going_on)) {
    std::vector<MethodRun*> runs;
    for (DefectCorrection& column : columns)
      if (MethodRun* run = is_going_on(column) ? column.prepare_run(runner) : nullptr) runs.push_back(run);
    runner.run(std::move(runs));
    measure_candidates(&DefectCorrection::next_candidate, &DefectCorrection::judge_candidate);
  }

  std::vector<CorrectionResult> results;
  results.reserve(columns.size());
  for (const DefectCorrection& column : columns) results.push_back(column.result().value());
  return results;
}

}  // namespace spargo::detail
