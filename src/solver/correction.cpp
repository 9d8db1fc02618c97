#include "solver/correction.hpp"

#include "core/error.hpp"
#include "core/log.hpp"

#include <cmath>
#include <tuple>

namespace spargo::detail {
namespace {

constexpr int most_idle_runs = 3;
/// A residual of at most this many times Convergence::rounding is taken to be all rounding.
constexpr double rounding_margin = 4;

}  // namespace

Correction::Correction(const Setup& setup, Mode mode, const Array& b, const Array& x, Report& report)
    : setup_(setup),
      mode_(mode),
      x_(x),
      report_(report),
      tests_(setup, mode, b, rtol_for(setup.options(), x.type), setup.options().atol),
      plan_(setup.first_plan()) {
  if (setup.preconditioner(plan_).op) lease(false);
  norms_ = measure(x_);
  if (tests_.b_norm() == 0) {
    evaluate(x_, 0.0);
    norms_ = {};
  } else if (!std::isfinite(norms_.plain)) {
    if (const offset_t k = first_not_finite(x_); k >= 0)
      fail("the first guess holds NaN or Inf at position {} (counting from 0)", k);
    fail("the product of the matrix and the first guess holds NaN or Inf");
  } else if (setup.options().null_space.cols() > 0) {
    setup.null_space().remove_from_solution(mode, x_);
    norms_ = measure(x_);
  }
  if (setup.options().history) report_.history.push_back(relative(norms_.plain));
}

Correction::Correction(const Correction& outer, const Array& r, const Array& d, double rtol)
    : setup_(outer.setup_),
      mode_(outer.mode_),
      x_(d),
      report_(outer.report_),
      outer_(&outer),
      tests_(setup_, mode_, r, rtol, 0),
      plan_(outer.plan_) {
  lease(false);
  norms_ = measure(x_);
}

void Correction::lease(bool weighted) {
  if (krylov_ && bool(krylov_->row_weights().memory) == weighted) return;
  krylov_ = setup_.lease(plan_, mode_, weighted, queue_of(x_));
}

void Correction::turn_to(std::size_t plan) {
  if (plan == plan_ && krylov_) return;
  krylov_ = setup_.lease(plan, mode_, false, queue_of(x_));
  plan_ = plan;
  holds_residual_ = false;
}

ResidualNorms Correction::measure(const Array& x, bool with_scaled) {
  if (krylov_) return tests_.measure(krylov_->program(), x, krylov_->residual(), with_scaled);
  return tests_.measure(Program(queue_of(x_)), x, make_array(queue_of(x_), x.type, extent_of(x)),
                        with_scaled);
}

ResidualNorms Correction::complete_and_measure(const Array& x, bool with_scaled) {
  Program program = krylov_->program();
  if (elimination()) tests_.solve_fixed_rows(program, x, krylov_->residual());
  return tests_.measure(std::move(program), x, krylov_->residual(), with_scaled);
}

void Correction::move_to(const Array& x) {
  evaluate(x_, x);
  norms_ = measure(x_);
  holds_residual_ = false;
}

void Correction::remember_x() {
  if (best_x_.memory && best_norms_.plain <= norms_.plain) return;
  best_x_ = evaluated(queue_of(x_), x_);
  best_norms_ = norms_;
}

void Correction::take_best_x() {
  if (!best_x_.memory || meets_plain_test()) return;
  if (tests_.meets_plain_test(best_norms_) || (!was_cut_short_ && !(norms_.plain <= best_norms_.plain)))
    move_to(best_x_);
}

void Correction::conclude() {
  if (setup_.options().null_space.cols() > 0) norms_ = measure(x_);
  const double lasting = std::hypot(tests_.in_null_space(), tests_.in_empty_rows());
  report_.residual = std::hypot(norms_.plain, lasting);
  report_.relative_residual = relative(report_.residual);
  if (!report_.converged() || report_.residual <= tests_.tolerance()) return;
  // Where the tolerance was waived, only a part that is above the rounding counts.
  if (report_.error_estimate && lasting <= std::max(tests_.tolerance(), norms_.plain)) return;
  report_.reason = tests_.in_empty_rows() > tests_.in_null_space() ? Reason::stagnated : Reason::inconsistent;
}

Goal Correction::next_goal(bool by_scaled_test, bool refining) {
  const Array* is_free = elimination() ? &elimination()->is_free() : nullptr;
  const Term weights = by_scaled_test ? tests_.row_weights(is_free) : Term();
  if (bool(weights) != bool(krylov_->row_weights().memory)) {
    const Array r = evaluated(queue_of(x_), krylov_->residual());
    lease(bool(weights));
    evaluate(krylov_->residual(), r);
  }
  const Array& r = krylov_->residual();
  if (is_free) evaluate(r, *is_free * r);
  const double size = is_free ? norm_of(r) : norms_.plain, epsilon = epsilon_of(x_.type);
  Goal goal;
  goal.unit = size > 0 ? std::ldexp(1.0, std::ilogb(size)) : 0;
  if (size == 0) return goal;
  // The weighted norm starts where the plain one stands, so that the method's estimates go on from there.
  if (weights)
    evaluate(krylov_->row_weights(), weights * std::min(size / norm_of(weights * r), largest_of(x_.type)));

  // A method's own estimate falls for ever, so it is never asked for more than the precision can show.
  double wanted = std::max({tests_.target(), epsilon * tests_.b_norm(), epsilon * size});
  // Where the fixed rows alone meet the plain test, the others are solved as if they were the whole system.
  if (by_scaled_test)
    wanted = size / tests_.excess(norms_) / (report_.iterations == 0 ? scaled_test_slack : 2);
  // The method's estimate has been too hopeful once, so ask for some margin.
  if (refining) wanted = std::min(wanted, size / 2) / 2;
  goal.target = std::max(wanted / goal.unit, epsilon);
  add_callbacks(goal);
  return goal;
}

void Correction::add_callbacks(Goal& goal) {
  const auto progress = [this, unit = goal.unit](offset_t iterations, double estimate) {
    return Progress{report_.iterations + iterations, (outer_ ? outer_ : this)->relative(estimate * unit)};
  };
  const Options& options = setup_.options();
  if (options.progress)
    goal.watch = [&options, progress](offset_t iterations, double estimate) {
      options.progress(progress(iterations, estimate));
    };
  goal.note = [this, &options, progress, unit = goal.unit](offset_t iterations, double estimate) {
    const Progress now = progress(iterations, estimate);
    if (options.history) report_.history.push_back(now.relative_residual);
    if (stopped_ || !options.monitor) return stopped_;
    const Term x = x_ + unit * krylov_->so_far();
    return stopped_ = options.monitor(Iterate{now, outer_ ? outer_->x_ + x : x});
  };
}

bool Correction::try_correction(double unit, bool by_scaled_test, IfWorse if_worse) {
  const Array& candidate = krylov_->correction();
  evaluate(candidate, x_ + unit * (elimination() ? elimination()->is_free() * candidate : Term(candidate)));
  setup_.null_space().remove_from_solution(mode_, candidate);
  const ResidualNorms after = complete_and_measure(candidate, by_scaled_test);
  log(Level::debug, "residual {:.3e}, scaled {:.3e}, after {} iterations", after.plain, after.scaled,
      report_.iterations);
  const bool helps =
      by_scaled_test ? tests_.excess(after) < tests_.excess(norms_) : after.plain < norms_.plain;
  if (!std::isfinite(after.plain)) if_worse = IfWorse::drop;
  was_cut_short_ = if_worse == IfWorse::keep;
  if (!helps && if_worse == IfWorse::drop) return false;
  if ((by_scaled_test || !was_cut_short_) && after.plain > norms_.plain && !tests_.meets_plain_test(after))
    remember_x();
  evaluate(x_, candidate);
  norms_ = after;
  return true;
}

/// Whether the plain test is so far below the rounding of the residual that no further run can meet it.
bool Correction::is_barred_by_rounding() {
  const double floor = rounding();
  return norms_.plain <= rounding_margin * floor && tests_.target() < floor / 10;
}

Reason Correction::run(offset_t last, bool is_final) {
  const Method method = setup_.plans()[plan_].method;
  const bool may_waive = setup_.sparse() && !setup_.options().rtol && !outer_;
  bool refining = at_precision_ = false;
  if (elimination() && report_.iterations < last) {
    remember_x();
    norms_ = complete_and_measure(x_);
    holds_residual_ = true;
    if (!std::isfinite(norms_.plain)) {
      move_to(best_x_);
      return Reason::diverged;
    }
  }
  for (int idle_runs = 0, restarts = 0; report_.iterations < last;) {
    if (!std::exchange(holds_residual_, false)) measure(x_);
    const bool by_scaled_test = tests_.scaled_test_leads(norms_);
    Goal goal = next_goal(by_scaled_test, refining);
    goal.budget = last - report_.iterations;
    goal.restarts = restarts;
    // With no unit, all that is left is in the fixed rows, and solving those again is the whole correction.
    const Outcome outcome = goal.unit > 0 ? krylov_->run(goal) : Outcome{Stop::reached};
    if (goal.unit == 0) evaluate(krylov_->correction(), 0.0);
    report_.iterations += outcome.iterations;

    IfWorse if_worse = IfWorse::drop;
    // The terms that the reduced matrix leaves out show in the first residual, and the next run removes them.
    if (elimination() && !elimination()->is_exact() && outcome.stop == Stop::reached && !refining)
      if_worse = IfWorse::keep_on_trial;
    // CG lowers the error at every step, though not always the residual.
    if (method == Method::cg && (stopped_ || (is_final && outcome.stop == Stop::budget)))
      if_worse = IfWorse::keep;
    const ResidualNorms before = norms_;
    const bool kept = try_correction(goal.unit, by_scaled_test, if_worse);
    if (is_done()) return Reason::converged;
    if (stopped_) return Reason::stopped;
    if (outcome.stop == Stop::indefinite) return Reason::indefinite;
    if (outcome.stop == Stop::budget && report_.iterations >= last) break;

    // The method may believe that it is done, while the true residual disagrees.
    const bool misled = outcome.stop == Stop::reached && (by_scaled_test || !meets_plain_test());
    refining |= misled;
    const bool broke = outcome.stop == Stop::breakdown || outcome.stop == Stop::diverged;
    restarts += broke ? 1 : 0;
    const double share_left =
        by_scaled_test ? tests_.excess(norms_) / tests_.excess(before) : norms_.plain / before.plain;
    idle_runs = share_left < (misled ? 0.75 : 0.9999) ? 0 : idle_runs + 1;

    if (idle_runs > 0 && meets_plain_test() && norms_.scaled <= rounding_margin * tests_.rounding(x_).scaled)
      return Reason::converged;
    if (misled && may_waive && !meets_plain_test() && is_barred_by_rounding()) {
      at_precision_ = true;
      return Reason::stagnated;
    }
    const bool would_repeat = !kept && outcome.stop == Stop::diverged && method != Method::bicgstab;
    if (idle_runs == most_idle_runs || would_repeat) {
      at_precision_ =
          !meets_plain_test() && (setup_.sparse() ? norms_.plain <= rounding_margin * rounding() : misled);
      if (!broke || at_precision_) return Reason::stagnated;
      return outcome.stop == Stop::diverged ? Reason::diverged : Reason::breakdown;
    }
    holds_residual_ = kept;
  }
  return Reason::max_iters;
}

// The residual is mostly rounding, but a smooth error may hide under that. A method's single run stops before
// it shows, so each correction is a solve of its own, whose far smaller unknown has far less rounding.
std::optional<double> Correction::refine(offset_t last) {
  constexpr int most_steps = 8;
  const bool in_double = is_double(x_.type);
  const double settled = in_double ? 1e-6 : 1e-3;
  // Under a residual that is far larger than b, even a singular system's contradiction could hide.
  const double level = tests_.scaled_relative(measure(x_, true));
  if (!(level < 2)) return std::nullopt;
  // The sum of x and its correction must meet the tolerance, although rounding that sum undoes it.
  const double step_rtol = std::min(in_double ? 1e-4 : 1e-3, rtol_for(setup_.options(), x_.type) / level);

  const QueuePtr& queue = queue_of(x_);
  const Array start = evaluated(queue, x_), d = make_array(queue, x_.type, extent_of(x_));
  double last_change = HUGE_VAL;
  for (int step = 0; step < most_steps; ++step) {
    const Array r = tests_.refinement_residual(x_, step);
    if (first_not_finite(r) >= 0) break;
    evaluate(d, 0.0);
    krylov_ = nullptr;  // The step takes this workspace.
    const auto [reason, met_rounding, share_left] = [&] {
      Correction inner(*this, r, d, step_rtol);
      const Reason ended = inner.is_done() ? Reason::converged : inner.run(last, false);
      return std::tuple(ended, inner.at_precision(), inner.relative(inner.norms_.plain));
    }();
    lease(false);
    stopped_ = reason == Reason::stopped;
    // A large correction meets its own rounding. It still helps, but only a later one can vouch for x.
    if (reason != Reason::converged && !met_rounding) break;
    evaluate(x_, x_ + d);
    norms_ = measure(x_);
    const double change = norm_of(d) / norm_of(x_);
    // What the step has left of the residual may hide an error too.
    if (reason == Reason::converged && change <= settled) return std::max(change, share_left * level);
    if (!(change < last_change / 2)) break;
    last_change = change;
  }
  move_to(start);
  return std::nullopt;
}

}  // namespace spargo::detail
