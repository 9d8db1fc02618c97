// A smooth error may hide under a residual that is mostly rounding. One run of a method stops before it
// shows, so each correction here is a solve of its own, whose far smaller unknown has far less rounding.

#include "solver/refinement.hpp"

#include "solver/option_table.hpp"

namespace spargo::detail {
namespace {

struct RefinementStep {
  CorrectionResult result;
  double relative_residual;
};

/// Solves A d = r from zero, for the iterate's residual r.
RefinementStep solve_for_correction(const CorrectionTask& task, Mode mode, const Array& r, const Array& d,
                                    double rtol, IterationLog& log) {
  evaluate(d, 0.0);
  Iterate correction(task.setup.matrix(), mode, r, d, {.rtol = rtol, .atol = 0});
  Workspace workspace = task.setup.lease(task.plan, mode, queue_of(d));
  correction.set_norms(correction.compute_residual(workspace.get()));
  CorrectionResult result{Reason::converged};
  if (!correction.is_converged()) result = run_defect_correction(task, std::move(workspace), correction, log);
  return {result, correction.relative_residual()};
}

}  // namespace

std::optional<double> refine(const Setup& setup, std::size_t plan, offset_t last_iteration, Iterate& iterate,
                             IterationLog& log) {
  constexpr int most_steps = 8;
  const Array& x = iterate.x();
  const double settled_change = is_double(x.type) ? 1e-6 : 1e-3;

  // Under a residual that is far larger than b, even a singular system's contradiction could hide.
  const double first_residual =
      iterate.check().scaled_relative(iterate.compute_residual(nullptr, ConvergenceCheck::Scaled::always));
  if (!std::isfinite(first_residual) || first_residual >= 2) return std::nullopt;
  // The sum of x and its correction must meet the tolerance, although rounding that sum undoes it.
  const double step_rtol =
      std::min(is_double(x.type) ? 1e-4 : 1e-3, rtol_for(setup.options(), x.type) / first_residual);

  const CorrectionTask task{.setup = setup, .plan = plan, .limit = {last_iteration}, .refined_x = &x};
  const Iterate::Snapshot start = iterate.snapshot();
  const Array d = make_array(queue_of(x), x.type, extent_of(x));
  double last_change = HUGE_VAL;
  for (int step = 0; step < most_steps && !log.monitor_asked_to_stop(); ++step) {
    const Array r = iterate.check().refinement_residual(x, step);
    if (first_not_finite(r) >= 0) break;
    const RefinementStep solved = solve_for_correction(task, iterate.mode(), r, d, step_rtol, log);
    const bool has_converged = solved.result.reason == Reason::converged;
    // A large correction meets its own rounding. It still helps, but only a later one can vouch for x.
    if (!has_converged && !solved.result.is_at_precision) break;

    evaluate(x, x + d);
    iterate.set_norms(iterate.compute_residual(nullptr));
    const double change = norm_of(d) / norm_of(x);
    // What the step has left of the residual may hide an error too.
    if (has_converged && change <= settled_change)
      return std::max(change, solved.relative_residual * first_residual);
    const bool is_settling = change < last_change / 2;
    if (!is_settling) break;
    last_change = change;
  }
  iterate.move_to(start);
  return std::nullopt;
}

}  // namespace spargo::detail
