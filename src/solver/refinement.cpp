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

struct RefinementSolver {
  const Setup& setup;
  std::size_t plan;
  offset_t last_iteration;
  const Iterate& refined;
  IterationLog& log;

  /// Solves A d = r from zero, for the iterate's residual r.
  RefinementStep solve(const Array& r, const Array& d, double rtol) const {
    evaluate(d, 0.0);
    Iterate correction(setup.matrix(), refined.mode(), r, d, {.rtol = rtol, .atol = 0});
    MethodRunner runner(setup, plan, refined.mode(), queue_of(d), 1);
    const CorrectionTask task{.iterate = correction,
                              .log = log,
                              .vectors = runner.vectors_of(0),
                              .limit = {last_iteration},
                              .refined_x = &refined.x()};
    correction.set_norms(correction.compute_residual(task.vectors.residual));
    CorrectionResult result{Reason::converged};
    if (!correction.is_converged()) result = run_defect_correction(setup, plan, runner, {&task, 1}).front();
    return {result, correction.relative_residual()};
  }
};

}  // namespace

std::optional<double> refine(const Setup& setup, std::size_t plan, offset_t last_iteration, Iterate& iterate,
                             IterationLog& log) {
  constexpr int most_steps = 8;
  const Array& x = iterate.x();
  const double settled_change = is_double(x.type) ? 1e-6 : 1e-3;

  // Under a residual that is far larger than b, even a singular system's contradiction could hide.
  const double first_residual =
      iterate.check().scaled_relative(iterate.compute_residual({}, ConvergenceCheck::Scaled::always));
  if (!std::isfinite(first_residual) || first_residual >= 2) return std::nullopt;
  // The sum of x and its correction must meet the tolerance, although rounding that sum undoes it.
  const double step_rtol =
      std::min(is_double(x.type) ? 1e-4 : 1e-3, rtol_for(setup.options(), x.type) / first_residual);

  const RefinementSolver solver{setup, plan, last_iteration, iterate, log};
  const Iterate::Snapshot start = iterate.snapshot();
  const Array d = make_array(queue_of(x), x.type, extent_of(x));
  double last_change = HUGE_VAL;
  for (int step = 0; step < most_steps && !log.monitor_asked_to_stop(); ++step) {
    const Array r = iterate.check().refinement_residual(x, step);
    if (first_not_finite(r) >= 0) break;
    const RefinementStep solved = solver.solve(r, d, step_rtol);
    const bool has_converged = solved.result.reason == Reason::converged;
    // A large correction meets its own rounding. It still helps, but only a later one can vouch for x.
    if (!has_converged && !solved.result.is_at_precision) break;

    evaluate(x, x + d);
    iterate.set_norms(iterate.compute_residual());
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
