// The loop around every method: measure the true residual, let the method find a correction for it, and
// keep that only if it helps. Scaling, restarts and the verdict all live here.

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "solver/setup.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr offset_t default_max_iters = 10000;
constexpr int most_idle_runs = 3;

class Solve {
 public:
  Solve(const Setup& setup, Mode mode, const Array& b, const Array& x)
      : setup_(setup),
        A_{setup.matrix(), mode},
        b_(b),
        x_(x),
        norms_(make_array(queue_of(x), real_of(x.type), 3)),
        max_iters_(setup.options().max_iters.value_or(default_max_iters)) {
    report_.method = setup.method();
    report_.precond = setup.precond();
    report_.device = queue_of(x)->context().info().name;
    report_.setup_seconds = setup.seconds();
  }

  Report run() {
    if (setup_.preconditioner().op) krylov_ = setup_.lease(report_.method, A_.mode, queue_of(x_));
    begin();
    report_.reason = report_.residual <= target_ ? Reason::converged
                     : krylov_                   ? correct()
                                                 : Reason::zero_pivot;
    const bool cg_was_a_guess = report_.method == Method::cg && setup_.options().method == Method::automatic;
    if (cg_was_a_guess && (report_.reason == Reason::indefinite || report_.reason == Reason::diverged)) {
      log(Level::info, "the matrix is not definite; going on with gmres after {} iterations",
          report_.iterations);
      report_.method = Method::gmres;
      krylov_ = setup_.lease(report_.method, A_.mode, queue_of(x_));
      measure(x_);
      report_.reason = correct();
    }
    report_.relative_residual = b_norm_ > 0 ? report_.residual / b_norm_ : 0;
    report_.message = message();
    return report_;
  }

 private:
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
    const double rtol = setup_.options().rtol.value_or(is_double(x_.type) ? 1e-8 : 1e-5);
    target_ = std::max(rtol * b_norm_, setup_.options().atol);
  }

  static void check_finite(const Array& values, std::string_view name) {
    if (const offset_t k = first_not_finite(values); k >= 0)
      fail("{} holds NaN or Inf at position {} (counting from 0)", name, k);
  }

  Goal next_goal(bool refining) const {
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
    return goal;
  }

  Reason correct() {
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
      const bool cut_short = outcome.stop == Stop::budget && report_.method == Method::cg;
      const bool keep = after < before || (cut_short && std::isfinite(after));
      if (keep) {
        evaluate(x_, candidate);
        report_.residual = after;
      }
      log(Level::debug, "residual {:.3e} after {} iterations", after, report_.iterations);
      if (report_.residual <= target_) return Reason::converged;
      if (outcome.stop == Stop::indefinite) return Reason::indefinite;
      if (outcome.stop == Stop::budget && report_.iterations >= max_iters_) break;

      // The method believes it is done, and the true residual disagrees: rounding sets the limit.
      at_precision_ = outcome.stop == Stop::reached;
      refining |= at_precision_;
      const bool broke = outcome.stop == Stop::breakdown || outcome.stop == Stop::diverged;
      restarts += broke ? 1 : 0;
      idle_runs = after < before * (at_precision_ ? 0.75 : 0.9999) ? 0 : idle_runs + 1;
      const bool would_repeat = !keep && outcome.stop == Stop::diverged && report_.method != Method::bicgstab;
      if (idle_runs == most_idle_runs || would_repeat)
        return !broke                           ? Reason::stagnated
               : outcome.stop == Stop::diverged ? Reason::diverged
                                                : Reason::breakdown;
      if (!keep) measure(x_);
    }
    return Reason::max_iters;
  }

  std::string message() const {
    const bool gmres = report_.method == Method::gmres;
    const auto* matrix = dynamic_cast<const Matrix*>(A_.op.get());
    if (setup_.options().method == Method::cg && !report_.converged() && report_.relative_residual > 1 &&
        matrix && !matrix->nearly_equals_its(Mode::adjoint))
      return "CG needs a matrix that is Hermitian, or real and symmetric, and this one is not. Try method "
             "gmres or bicgstab.";
    if (report_.method == Method::jacobi &&
        (report_.reason == Reason::diverged || (report_.reason == Reason::stagnated && !at_precision_)))
      return "Jacobi sweeps need a dominant diagonal and a small enough omega, and here they do not "
             "converge. Try a smaller omega, or method auto.";
    switch (report_.reason) {
      case Reason::converged: return "";
      case Reason::zero_pivot: return setup_.preconditioner().failure;
      case Reason::max_iters:
        return fmt::format(
            "The cap of {} iterations was reached. Raise max-iters, or try {}.", max_iters_,
            gmres ? "a longer restart or method bicgstab" : "another method or preconditioner");
      case Reason::indefinite:
        return "The matrix or the preconditioner is indefinite, singular or not Hermitian, so CG cannot go "
               "on. Try method gmres.";
      case Reason::stagnated:
        if (at_precision_)
          return fmt::format("The tolerance is below what {} precision allows for this matrix. Raise rtol{}.",
                             is_double(x_.type) ? "double" : "single",
                             is_double(x_.type) ? "" : ", or use double");
        return "Restarting no longer lowers the residual. Try a longer restart or method bicgstab; or the "
               "matrix is singular, and this b has no solution.";
      default:
        return fmt::format("{}. The matrix may be singular, with no solution for this b{}",
                           report_.reason == Reason::diverged
                               ? "The iterates grew without bound or became NaN"
                               : "The method broke down, and again after restarting",
                           gmres ? "." : "; otherwise try method gmres.");
    }
  }

  const Setup& setup_;
  Applied A_;
  Array b_, x_, norms_;
  offset_t max_iters_;
  Setup::Lease krylov_;
  Report report_;
  double b_norm_ = 0, target_ = 0;
  bool at_precision_ = false;
};

}  // namespace

Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x) {
  const Stopwatch watch;
  Report report = Solve(setup, mode, b, x).run();
  report.solve_seconds = watch.seconds();
  return report;
}

}  // namespace spargo::detail
