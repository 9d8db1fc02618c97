// One solve's way through the plans.

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "solver/advice.hpp"
#include "solver/correction.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {
namespace {

constexpr const char* unmet_scaled_test =
    "The solve was stopped when the residual was small only beside the rows of the largest scale, so x may "
    "be "
    "wrong in the others. Let it run for more iterations.";

void warn_on_one_rank(const Setup& setup, const std::string& text) {
  if (!setup.split() || setup.split()->ranks()->rank() == 0) warn(text);
}

class Solve {
 public:
  Solve(const Setup& setup, Mode mode, const Array& b, const Array& x)
      : setup_(setup), x_(x), correction_(setup, mode, b, x, report_) {
    report_.reason = Reason::converged;
    report_.method = setup.plans()[setup.first_plan()].method;
    report_.precond = setup.plans()[setup.first_plan()].precond;
    report_.device = queue_of(x)->context().info().name;
    report_.setup_seconds = setup.seconds();
  }

  Report run() {
    if (!correction_.is_done()) try_plans();
    bool at_precision = correction_.at_precision();
    if (!report_.converged() && !report_.error_estimate) {
      correction_.take_best_x();
      if (set_aside_.memory && set_aside_residual_ < correction_.residual() / 2) {
        correction_.move_to(set_aside_);
        at_precision = true;
      }
    }
    const bool meets_plain_test = correction_.meets_plain_test();
    if (meets_plain_test && (report_.reason == Reason::max_iters || report_.reason == Reason::stopped)) {
      report_.reason = Reason::converged;
      report_.warning = unmet_scaled_test;
    }
    correction_.conclude();
    if (report_.converged()) {
      if (report_.error_estimate) report_.message = waiver_note(setup_, report_);
      return report_;
    }
    const bool is_small = report_.relative_residual < std::cbrt(epsilon_of(x_.type));
    report_.at_precision = at_precision && report_.reason == Reason::stagnated &&
                           (is_small || report_.error_estimate) &&
                           correction_.residual() > report_.residual / 2;
    report_.message = advice(setup_, report_, {at_precision, meets_plain_test && !correction_.is_done()});
    report_.warning.clear();
    return report_;
  }

 private:
  void try_plans() {
    const std::vector<Plan>& plans = setup_.plans();
    std::optional<std::size_t> only_slow;
    for (std::size_t k = 0; k < plans.size(); ++k) {
      if (is_pointless(k)) continue;
      if (attempt(k, plans[k].why, plans[k].patience)) return;
      if (report_.attempts.back().reason == Reason::max_iters && plans[k].patience < default_max_iters)
        only_slow = k;
    }
    if (only_slow && !has_factored())
      attempt(*only_slow, "nothing stronger helped, so it goes on", default_max_iters);
  }

  bool has_factored() const {
    return std::any_of(report_.attempts.begin(), report_.attempts.end(), [](const Attempt& earlier) {
      return earlier.method == Method::direct && earlier.reason != Reason::too_large;
    });
  }

  bool is_pointless(std::size_t index) const {
    const Plan& plan = setup_.plans()[index];
    if (plan.method == Method::direct) return has_factored();
    if (plan.when == When::nothing_has_run) return index != setup_.first_plan();
    const bool indefinite =
        std::any_of(report_.attempts.begin(), report_.attempts.end(), [](const Attempt& earlier) {
          return earlier.method == Method::cg && earlier.reason == Reason::indefinite;
        });
    return indefinite ? plan.method == Method::cg : plan.when == When::cg_found_indefinite;
  }

  /// What the plan built, with its workspace taken; or why it cannot run.
  Preconditioner prepare(std::size_t index) {
    const Stopwatch watch;
    Preconditioner built = setup_.preconditioner(index);
    if (index > setup_.first_plan()) report_.setup_seconds += watch.seconds();
    try {
      if (built.op) correction_.turn_to(index);
    } catch (const OutOfMemory& error) {
      return does_not_fit(error, setup_.split());
    }
    return built;
  }

  /// Gives whether the solve is over.
  bool attempt(std::size_t index, std::string_view why, offset_t patience) {
    const Plan& plan = setup_.plans()[index];
    Preconditioner built = prepare(index);
    const offset_t before = report_.iterations;
    Reason reason = built.reason;
    try {
      if (built.op) reason = run_plan(plan, patience);
    } catch (const OutOfMemory& error) {
      // GMRES takes its memory as it goes. As at the start, only a plan after the first is passed over.
      if (index == setup_.first_plan()) throw;
      built = does_not_fit(error, setup_.split());
      reason = built.reason;
      correction_.move_to(x_);
    }
    if (built.op || !setup_.preconditioner(setup_.first_plan()).op) {
      report_.method = plan.method;
      report_.precond = plan.precond;
      report_.reason = reason;
      report_.shift = built.shift;
      report_.levels = built.levels;
    }
    report_.attempts.push_back({plan.method, plan.precond, std::string(why), reason, built.note,
                                report_.iterations - before, correction_.relative(correction_.residual())});
    log(Level::info, "{} with precond {}: {}", to_string(plan.method), to_string(plan.precond),
        to_string(reason));
    return built.op &&
           (reason == Reason::converged || reason == Reason::stopped ||
            report_.iterations == setup_.options().max_iters || (correction_.at_precision() && !undone_));
  }

  // The factors of a singular matrix can lower the residual with an x so large that its rounding then bars
  // any progress. Such an x is set aside, and the next plan starts where this one did.
  Reason run_plan(const Plan& plan, offset_t patience) {
    const std::optional<offset_t> cap = setup_.options().max_iters;
    const offset_t allowed = report_.iterations + patience;
    const offset_t last =
        patience < default_max_iters ? std::min(allowed, cap.value_or(allowed)) : cap.value_or(allowed);
    const bool is_final = last == cap || (&plan == &setup_.plans()[0] && patience == default_max_iters);
    const bool may_undo = setup_.sparse() && plan.precond != Precond::jacobi &&
                          &plan != &setup_.plans().back() && setup_.options().precond == Precond::automatic;
    const Array start = may_undo ? evaluated(queue_of(x_), x_) : Array{};

    Reason reason = correction_.run(last, is_final);
    if (reason == Reason::stagnated && correction_.at_precision())
      reason = judge_at_precision(cap.value_or(report_.iterations + patience));
    const double residual = correction_.residual();
    undone_ = may_undo && reason != Reason::converged && reason != Reason::stopped &&
              !report_.error_estimate && report_.iterations != cap &&
              correction_.relative(residual) > std::cbrt(epsilon_of(x_.type)) &&
              residual < 1000 * correction_.rounding();
    if (!undone_) return reason;
    if (!set_aside_.memory || residual < set_aside_residual_) {
      set_aside_ = evaluated(queue_of(x_), x_);
      set_aside_residual_ = residual;
    }
    correction_.move_to(start);
    return reason;
  }

  // The default tolerance is waived where x has settled. One that was given is not, but refinement still
  // tells a large residual that is all rounding from that of a singular system.
  Reason judge_at_precision(offset_t last) {
    const bool has_rtol = setup_.options().rtol.has_value();
    if (has_rtol && correction_.relative(correction_.residual()) < std::cbrt(epsilon_of(x_.type)))
      return Reason::stagnated;
    const std::optional<double> estimate = correction_.refine(last);
    if (correction_.is_done()) return Reason::converged;
    if (correction_.was_stopped()) return Reason::stopped;
    report_.error_estimate = estimate;
    return estimate && !has_rtol ? Reason::converged : Reason::stagnated;
  }

  const Setup& setup_;
  Array x_, set_aside_;
  double set_aside_residual_ = 0;
  bool undone_ = false;  ///< The latest plan's work.
  Report report_;
  Correction correction_;
};

}  // namespace

Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x) {
  const Stopwatch watch;
  setup.check_operator();
  Report report = Solve(setup, mode, b, x).run();
  report.solve_seconds = watch.seconds() - (report.setup_seconds - setup.seconds());
  if (!report.warning.empty()) warn_on_one_rank(setup, report.warning);
  return report;
}

void warn_if_failed(const Setup& setup, const Report& report, std::string_view what) {
  if (report.converged()) return;
  warn_on_one_rank(setup, fmt::format("The solve for {} did not converge ({}), so that may be wrong.", what,
                                      to_string(report.reason)));
}

}  // namespace spargo::detail
