// The loop around every method: measure the true residual, let the method find a correction for it, and
// keep that only if it helps. Scaling, restarts, the move to the next plan and the verdict all live here.

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "solver/advice.hpp"
#include "solver/facts.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr int most_idle_runs = 3;

class Solve {
 public:
  Solve(const Setup& setup, Mode mode, const Array& b, const Array& x)
      : setup_(setup),
        A_{setup.matrix(), mode},
        b_(b),
        x_(x),
        norms_(make_array(queue_of(x), real_of(x.type), 3)) {
    report_.device = queue_of(x)->context().info().name;
    report_.setup_seconds = setup.seconds();
  }

  Report run() {
    const std::size_t first = setup_.first_plan();
    report_.method = setup_.plans()[first].method;
    report_.precond = setup_.plans()[first].precond;
    if (setup_.preconditioner(first).op) krylov_ = setup_.lease(first, A_.mode, queue_of(x_));
    begin();
    if (setup_.options().history) report_.history.push_back(relative(report_.residual));
    report_.reason = Reason::converged;
    if (report_.residual > target_) try_plans();
    report_.relative_residual = relative(report_.residual);
    if (!report_.converged()) report_.message = advice(setup_, report_, at_precision_);
    return report_;
  }

 private:
  double relative(double residual) const { return b_norm_ > 0 ? residual / b_norm_ : 0; }

  /// Each plan goes on from the best x so far.
  void try_plans() {
    const std::vector<Plan>& plans = setup_.plans();
    std::optional<std::size_t> cut_short;
    for (std::size_t k = 0; k < plans.size(); ++k) {
      if (is_pointless(k)) continue;
      if (attempt(k, plans[k].why, plans[k].patience)) return;
      if (report_.attempts.back().reason == Reason::max_iters && plans[k].method != Method::direct &&
          plans[k].patience < default_max_iters)
        cut_short = k;
    }
    if (cut_short) attempt(*cut_short, "nothing stronger helped, so it goes on", default_max_iters);
  }

  bool is_pointless(std::size_t index) const {
    const Plan& plan = setup_.plans()[index];
    bool indefinite = false;
    for (const Attempt& earlier : report_.attempts) {
      indefinite |= earlier.method == Method::cg && earlier.reason == Reason::indefinite;
      if (plan.method == Method::direct && earlier.method == Method::direct &&
          earlier.reason != Reason::too_large)
        return true;
    }
    if (plan.when == When::nothing_has_run) return index != setup_.first_plan();
    return indefinite ? plan.method == Method::cg : plan.when == When::cg_found_indefinite;
  }

  /// Whether that ends the solve.
  bool attempt(std::size_t index, std::string_view why, offset_t patience) {
    const Plan& plan = setup_.plans()[index];
    const Stopwatch watch;
    const Preconditioner& built = setup_.preconditioner(index);
    if (index > setup_.first_plan()) report_.setup_seconds += watch.seconds();
    const offset_t before = report_.iterations;
    const std::optional<offset_t> cap = setup_.options().max_iters;
    Reason reason = built.reason;
    if (built.op) {
      if (index != setup_.first_plan() || before > 0) {
        krylov_.reset();
        krylov_ = setup_.lease(index, A_.mode, queue_of(x_));
        measure(x_);
      }
      max_iters_ = patience < default_max_iters ? std::min(before + patience, cap.value_or(before + patience))
                                                : cap.value_or(before + patience);
      reason = correct(plan.method);
    }
    if (built.op || !krylov_) {
      report_.method = plan.method;
      report_.precond = plan.precond;
      report_.reason = reason;
      report_.shift = built.shift;
    }
    report_.attempts.push_back({plan.method, plan.precond, std::string(why), reason, built.note,
                                report_.iterations - before, relative(report_.residual)});
    log(Level::info, "{} with precond {}: {}", to_string(plan.method), to_string(plan.precond),
        to_string(reason));
    return built.op && (reason == Reason::converged || reason == Reason::stopped ||
                        report_.iterations == cap || at_precision_);
  }

  /// Leaves b − A x with the method, and gives its norm: NaN where x is not finite.
  double measure(const Array& x) {
    Program program = krylov_ ? krylov_->program() : Program(queue_of(x_));
    Array r = krylov_ ? krylov_->residual() : make_array(queue_of(x_), x.type, x.size);
    program.assign(r, b_ - A_(program, x, r));
    program.norm2(element(norms_, 0), r);
    program.norm2(element(norms_, 1), b_);
    program.sum(element(norms_, 2), abs_squared(x * 0.0));
    program.run();
    const auto norms = to_complex_host(norms_);
    b_norm_ = norms[1].real();
    return norms[0].real() + norms[2].real();
  }

  void begin() {
    report_.residual = measure(x_);
    if (!std::isfinite(b_norm_)) {
      check_finite(b_, "b");
      fail("the norm of b is too large for this precision; scale the system down");
    }
    if (b_norm_ == 0) {
      evaluate(x_, 0.0);
      report_.residual = 0;
    } else if (!std::isfinite(report_.residual)) {
      check_finite(x_, "the first guess");
      fail("the product of the matrix and the first guess holds NaN or Inf");
    }
    target_ = std::max(rtol_for(setup_.options(), x_.type) * b_norm_, setup_.options().atol);
  }

  static void check_finite(const Array& values, std::string_view name) {
    if (const offset_t k = first_not_finite(values); k >= 0)
      fail("{} holds NaN or Inf at position {} (counting from 0)", name, k);
  }

  Goal next_goal(bool refining) {
    const double residual = report_.residual, epsilon = epsilon_of(x_.type);
    // A method's own estimate falls for ever, so it is never asked for more than the precision can show.
    double wanted = std::max({target_, epsilon * b_norm_, epsilon * residual});
    // Its estimate has been too hopeful once, so ask for some margin.
    if (refining) wanted = std::min(wanted, residual / 2) / 2;
    Goal goal;
    goal.unit = std::ldexp(1.0, std::ilogb(residual));
    goal.target = std::max(wanted / goal.unit, epsilon);
    goal.budget = max_iters_ - report_.iterations;
    if (setup_.options().progress)
      goal.watch = [this, unit = goal.unit](offset_t iterations, double estimate) {
        setup_.options().progress({report_.iterations + iterations, estimate * unit / b_norm_});
      };
    goal.note = [this, unit = goal.unit](offset_t iterations, double estimate) {
      const Progress now{report_.iterations + iterations, relative(estimate * unit)};
      if (setup_.options().history) report_.history.push_back(now.relative_residual);
      return stopped_ = stopped_ || (setup_.options().monitor && setup_.options().monitor(now));
    };
    return goal;
  }

  Reason correct(Method method) {
    bool refining = false;
    for (int idle_runs = 0, restarts = 0; report_.iterations < max_iters_;) {
      Goal goal = next_goal(refining);
      goal.restarts = restarts;
      const Outcome outcome = krylov_->run(goal);
      report_.iterations += outcome.iterations;

      const Array& candidate = krylov_->correction();
      evaluate(candidate, x_ + goal.unit * candidate);
      const double before = report_.residual, after = measure(candidate);
      // CG lowers the error at every step, though not always the residual.
      const bool cut_short = (outcome.stop == Stop::budget || stopped_) && method == Method::cg;
      const bool keep = after < before || (cut_short && std::isfinite(after));
      if (keep) {
        evaluate(x_, candidate);
        report_.residual = after;
      }
      log(Level::debug, "residual {:.3e} after {} iterations", after, report_.iterations);
      if (report_.residual <= target_) return Reason::converged;
      if (stopped_) return Reason::stopped;
      if (outcome.stop == Stop::indefinite) return Reason::indefinite;
      if (outcome.stop == Stop::budget && report_.iterations >= max_iters_) break;

      // The method may believe that it is done, while the true residual disagrees.
      const bool misled = outcome.stop == Stop::reached;
      refining |= misled;
      const bool broke = outcome.stop == Stop::breakdown || outcome.stop == Stop::diverged;
      restarts += broke ? 1 : 0;
      idle_runs = after < before * (misled ? 0.75 : 0.9999) ? 0 : idle_runs + 1;
      const bool would_repeat = !keep && outcome.stop == Stop::diverged && method != Method::bicgstab;
      if (idle_runs == most_idle_runs || would_repeat) {
        at_precision_ = setup_.sparse()
                            ? report_.residual <= 4 * rounding_in_product(*setup_.sparse(), A_.mode, x_)
                            : misled;
        return !broke || at_precision_          ? Reason::stagnated
               : outcome.stop == Stop::diverged ? Reason::diverged
                                                : Reason::breakdown;
      }
      if (!keep) measure(x_);
    }
    return Reason::max_iters;
  }

  const Setup& setup_;
  Applied A_;
  Array b_, x_, norms_;
  offset_t max_iters_ = 0;  ///< Where the present plan ends.
  Setup::Lease krylov_;
  Report report_;
  double b_norm_ = 0, target_ = 0;
  bool at_precision_ = false, stopped_ = false;
};

}  // namespace

Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x) {
  const Stopwatch watch;
  Report report = Solve(setup, mode, b, x).run();
  report.solve_seconds = watch.seconds() - (report.setup_seconds - setup.seconds());
  return report;
}

}  // namespace spargo::detail
