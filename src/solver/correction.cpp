#include "solver/correction.hpp"

#include "core/error.hpp"
#include "core/log.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr int most_idle_runs = 3;

void check_finite(const Array& values, std::string_view name) {
  if (const offset_t k = first_not_finite(values); k >= 0)
    fail("{} holds NaN or Inf at position {} (counting from 0)", name, k);
}

}  // namespace

Correction::Correction(const Setup& setup, Mode mode, const Array& b, const Array& x, Report& report)
    : setup_(setup),
      A_{setup.matrix(), mode},
      b_(b),
      x_(x),
      norms_(make_array(queue_of(x), real_of(x.type), 3)),
      report_(report),
      plan_(setup.first_plan()) {
  if (setup.preconditioner(plan_).op) krylov_ = setup.lease(plan_, mode, queue_of(x));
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
  target_ = tolerance_ = std::max(rtol_for(setup.options(), x.type) * b_norm_, setup.options().atol);
  if (b_norm_ > 0 && setup.options().null_space.cols() > 0) {
    setup.null_space().remove_from_solution(mode, x_);
    report_.residual = measure(x_);
    if (lasting_ < tolerance_) target_ *= 0.99 * std::sqrt(1 - std::pow(lasting_ / tolerance_, 2));
  }
  if (setup.options().history) report_.history.push_back(relative(report_.residual));
}

/// Leaves b − A x with the method, and gives its norm: NaN where x is not finite.
double Correction::measure(const Array& x) {
  Program program = krylov_ ? krylov_->program() : Program(queue_of(x_));
  Array r = krylov_ ? krylov_->residual() : make_array(queue_of(x_), x.type, extent_of(x));
  program.assign(r, b_ - A_(program, x, r));
  program.norm2(element(norms_, 0), r);
  program.norm2(element(norms_, 1), b_);
  program.sum(element(norms_, 2), abs_squared(x * 0.0));
  program.run();
  const auto norms = to_complex_host(norms_);
  b_norm_ = norms[1].real();
  lasting_ = setup_.null_space().remove_from_residual(A_.mode, r);
  return (lasting_ > 0 ? norm_of(r) : norms[0].real()) + norms[2].real();
}

void Correction::conclude() {
  if (setup_.options().null_space.cols() == 0) return;
  const double rest = measure(x_);
  report_.residual = std::hypot(rest, lasting_);
  if (report_.converged() && report_.residual > tolerance_) report_.reason = Reason::inconsistent;
}

void Correction::turn_to(std::size_t plan) {
  if (plan == plan_) return;
  krylov_ = setup_.lease(plan, A_.mode, queue_of(x_));
  plan_ = plan;
  holds_residual_ = false;
}

Goal Correction::next_goal(offset_t last, bool refining) {
  const double residual = report_.residual, epsilon = epsilon_of(x_.type);
  // A method's own estimate falls for ever, so it is never asked for more than the precision can show.
  double wanted = std::max({target_, epsilon * b_norm_, epsilon * residual});
  // Its estimate has been too hopeful once, so ask for some margin.
  if (refining) wanted = std::min(wanted, residual / 2) / 2;
  Goal goal;
  goal.unit = std::ldexp(1.0, std::ilogb(residual));
  goal.target = std::max(wanted / goal.unit, epsilon);
  goal.budget = last - report_.iterations;
  const auto progress = [this, unit = goal.unit](offset_t iterations, double estimate) {
    return Progress{report_.iterations + iterations, relative(estimate * unit)};
  };
  const Options& options = setup_.options();
  if (options.progress)
    goal.watch = [&options, progress](offset_t iterations, double estimate) {
      options.progress(progress(iterations, estimate));
    };
  goal.note = [this, &options, progress, unit = goal.unit](offset_t iterations, double estimate) {
    const Progress now = progress(iterations, estimate);
    if (options.history) report_.history.push_back(now.relative_residual);
    return stopped_ =
               stopped_ || (options.monitor && options.monitor(Iterate{now, x_ + unit * krylov_->so_far()}));
  };
  return goal;
}

Reason Correction::run(offset_t last, bool is_final) {
  const Method method = setup_.plans()[plan_].method;
  bool refining = at_precision_ = false;
  for (int idle_runs = 0, restarts = 0; report_.iterations < last;) {
    if (!std::exchange(holds_residual_, false)) measure(x_);
    Goal goal = next_goal(last, refining);
    goal.restarts = restarts;
    const Outcome outcome = krylov_->run(goal);
    report_.iterations += outcome.iterations;

    const Array& candidate = krylov_->correction();
    evaluate(candidate, x_ + goal.unit * candidate);
    setup_.null_space().remove_from_solution(A_.mode, candidate);
    const double before = report_.residual, after = measure(candidate);
    // CG lowers the error at every step, though not always the residual.
    const bool cut_short = method == Method::cg && (stopped_ || (is_final && outcome.stop == Stop::budget));
    const bool keep = after < before || (cut_short && std::isfinite(after));
    if (keep) {
      evaluate(x_, candidate);
      report_.residual = after;
    }
    log(Level::debug, "residual {:.3e} after {} iterations", after, report_.iterations);
    if (is_done()) return Reason::converged;
    if (stopped_) return Reason::stopped;
    if (outcome.stop == Stop::indefinite) return Reason::indefinite;
    if (outcome.stop == Stop::budget && report_.iterations >= last) break;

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
    holds_residual_ = keep;
  }
  return Reason::max_iters;
}

}  // namespace spargo::detail
