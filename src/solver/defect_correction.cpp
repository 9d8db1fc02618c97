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

class DefectCorrection {
 public:
  DefectCorrection(const CorrectionTask& task, Workspace workspace, Iterate& iterate, IterationLog& log)
      : task_(task),
        matrix_(task.setup.matrix()),
        elimination_(task.setup.elimination_for(task.plan)),
        kind_(kind_of(task.setup.plans()[task.plan].method)),
        method_(std::move(workspace)),
        iterate_(iterate),
        check_(iterate.check()),
        log_(log),
        earlier_iterations_(log.iterations()) {}

  CorrectionResult run() {
    if (!has_iterations_left()) return {Reason::max_iters};
    if (elimination_ && !start_from_fixed_unknowns()) return {Reason::diverged};
    while (true) {
      const Run run = run_method();
      take_stock(run);
      if (std::optional<CorrectionResult> result = verdict(run)) {
        result->ends_on_best_iterate = run.if_worse == IfWorse::keep;
        return *result;
      }
      if (!run.was_kept) iterate_.compute_residual(method_.get());
    }
  }

 private:
  bool has_iterations_left() const { return log_.iterations() < task_.limit.last; }

  /// Solves the eliminated rows of x for their unknowns, and leaves its residual with the method.
  ResidualNorms complete_and_measure(const Array& x, Aim aim) {
    Program program = method_->program();
    if (elimination_) check_.solve_fixed_rows(program, x, method_->residual());
    using Scaled = ConvergenceCheck::Scaled;
    return check_.measure(std::move(program), x, method_->residual(),
                          aim == Aim::scaled_test ? Scaled::always : Scaled::where_it_decides);
  }

  /// Gives false, and leaves x finite, where those unknowns overflow.
  bool start_from_fixed_unknowns() {
    iterate_.remember();
    iterate_.set_norms(complete_and_measure(iterate_.x(), Aim::plain_test));
    if (iterate_.norms().is_finite()) return true;
    if (const auto& best = iterate_.best_remembered()) iterate_.move_to(*best);
    return false;
  }

  Run run_method() {
    const Aim aim = check_.scaled_test_leads(iterate_.norms()) ? Aim::scaled_test : Aim::plain_test;
    const double size = prepare_residual(aim);
    // Where all that is left is in the eliminated rows, solving those again is the whole correction.
    if (size == 0) return try_correction(aim, Stop::reached, iterate_.x());

    Goal goal = goal_for(aim, size);
    log_.listen_to(goal, [this, unit = goal.unit] {
      const Term x = iterate_.x() + unit * method_->correction_so_far();
      return task_.refined_x ? *task_.refined_x + x : x;
    });
    if (task_.review) task_.review->watch(goal, log_.iterations() - earlier_iterations_);
    const RunResult result = method_->run(goal);
    log_.count(result.iterations);
    const Array& d = method_->correction();
    return try_correction(aim, result.stop,
                          iterate_.x() + goal.unit * (elimination_ ? elimination_->is_free() * d : Term(d)));
  }

  /// Confines the method's residual to the free unknowns, gives its rows weights where the aim needs those,
  /// and gives its norm.
  double prepare_residual(Aim aim) {
    const Array* is_free = elimination_ ? &elimination_->is_free() : nullptr;
    const Term weights = aim == Aim::scaled_test ? check_.row_weights(is_free) : Term();
    use_workspace(bool(weights));
    const Array& r = method_->residual();
    if (is_free) evaluate(r, *is_free * r);
    const double size = is_free ? norm_of(r) : iterate_.norms().plain;
    if (weights && size > 0) {
      // The weighted norm starts where the plain one stands, so that the method's estimates go on from there.
      const double factor = std::min(size / norm_of(weights * r), largest_of(r.type));
      evaluate(method_->row_weights(), weights * factor);
    }
    return size;
  }

  void use_workspace(bool with_row_weights) {
    if (with_row_weights == bool(method_->row_weights().memory)) return;
    Workspace other =
        task_.setup.lease(task_.plan, iterate_.mode(), queue_of(iterate_.x()), with_row_weights);
    evaluate(other->residual(), method_->residual());
    method_ = std::move(other);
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
    if (task_.setup.is_inner() && is_at_cap && runs_ == 0) return IfWorse::keep;
    // The terms that an inexact elimination leaves out show in the first residual, and the next run removes
    // them.
    const bool left_terms_out = elimination_ && !elimination_->is_exact();
    if (left_terms_out && stop == Stop::reached && !estimate_has_misled_) return IfWorse::keep_on_trial;
    return IfWorse::drop;
  }

  double size_for(Aim aim, const ResidualNorms& norms) const {
    return aim == Aim::scaled_test ? check_.excess(norms) : norms.plain;
  }

  /// Measures the corrected x, and takes it unless the rule says otherwise.
  Run try_correction(Aim aim, Stop stop, const Term& corrected) {
    const Array& candidate = method_->correction();
    evaluate(candidate, corrected);
    matrix_.null_space().remove_from_solution(iterate_.mode(), candidate);
    const ResidualNorms before = iterate_.norms();
    const ResidualNorms after = complete_and_measure(candidate, aim);
    log(Level::debug, "residual {:.3e}, scaled {:.3e}, after {} iterations", after.plain, after.scaled,
        log_.iterations());

    const IfWorse if_worse = after.is_finite() ? rule_if_worse(stop) : IfWorse::drop;
    const bool helps = size_for(aim, after) < size_for(aim, before);
    if (!helps && if_worse == IfWorse::drop) return {aim, stop, if_worse, false, 1};

    const bool spoils_plain_norm = after.plain > before.plain && !check_.meets_plain_test(after);
    const bool may_be_regretted = aim == Aim::scaled_test || if_worse != IfWorse::keep;
    if (spoils_plain_norm && may_be_regretted) iterate_.remember();
    iterate_.move_to({candidate, after});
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
    const bool is_default = !task_.setup.options().rtol && !task_.refined_x;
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

  const CorrectionTask& task_;
  const SystemMatrix& matrix_;
  const Elimination* elimination_;
  MethodKind kind_;
  Workspace method_;
  Iterate& iterate_;
  ConvergenceCheck& check_;
  IterationLog& log_;
  offset_t earlier_iterations_;  ///< Those of other plans.

  int runs_ = 0, breakdowns_ = 0, idle_runs_ = 0;
  bool estimate_has_misled_ = false;  ///< If so, later runs are asked for some margin.
};

}  // namespace

CorrectionResult run_defect_correction(const CorrectionTask& task, Workspace workspace, Iterate& iterate,
                                       IterationLog& log) {
  return DefectCorrection(task, std::move(workspace), iterate, log).run();
}

}  // namespace spargo::detail
