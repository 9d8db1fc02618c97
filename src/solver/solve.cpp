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

class Solve {
 public:
  Solve(const Setup& setup, Mode mode, const Array& b, const Array& x)
      : setup_(setup), mode_(mode), x_(x), correction_(setup, mode, b, x, report_) {
    report_.reason = Reason::converged;
    report_.method = setup.plans()[setup.first_plan()].method;
    report_.precond = setup.plans()[setup.first_plan()].precond;
    report_.device = queue_of(x)->context().info().name;
    report_.setup_seconds = setup.seconds();
  }

  Report run() {
    if (!correction_.is_done()) try_plans();
    bool at_precision = correction_.at_precision();
    if (!report_.converged() && set_aside_.memory && set_aside_residual_ < report_.residual / 2) {
      evaluate(x_, set_aside_);
      report_.residual = set_aside_residual_;
      at_precision = true;
    }
    correction_.conclude();
    report_.relative_residual = correction_.relative(report_.residual);
    if (!report_.converged()) report_.message = advice(setup_, report_, at_precision);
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

  /// Whether that ends the solve.
  bool attempt(std::size_t index, std::string_view why, offset_t patience) {
    const Plan& plan = setup_.plans()[index];
    const Preconditioner built = prepare(index);
    const offset_t before = report_.iterations;
    const Reason reason = built.op ? run_plan(plan, patience) : built.reason;
    if (built.op || !setup_.preconditioner(setup_.first_plan()).op) {
      report_.method = plan.method;
      report_.precond = plan.precond;
      report_.reason = reason;
      report_.shift = built.shift;
      report_.levels = built.levels;
    }
    report_.attempts.push_back({plan.method, plan.precond, std::string(why), reason, built.note,
                                report_.iterations - before, correction_.relative(report_.residual)});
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
    const bool may_undo = plan.precond != Precond::jacobi && &plan != &setup_.plans().back() &&
                          setup_.options().precond == Precond::automatic;
    const Array start = may_undo ? evaluated(queue_of(x_), x_) : Array{};
    const double start_residual = report_.residual;

    const Reason reason = correction_.run(last, is_final);
    undone_ = may_undo && reason != Reason::converged && reason != Reason::stopped &&
              report_.iterations != cap &&
              correction_.relative(report_.residual) > std::cbrt(epsilon_of(x_.type)) &&
              report_.residual < 1000 * rounding_in_product(*setup_.sparse(), mode_, x_);
    if (!undone_) return reason;
    if (!set_aside_.memory || report_.residual < set_aside_residual_) {
      set_aside_ = evaluated(queue_of(x_), x_);
      set_aside_residual_ = report_.residual;
    }
    evaluate(x_, start);
    report_.residual = start_residual;
    return reason;
  }

  const Setup& setup_;
  Mode mode_;
  Array x_, set_aside_;
  double set_aside_residual_ = 0;
  bool undone_ = false;  ///< The latest plan's work.
  Report report_;
  Correction correction_;
};

}  // namespace

Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x) {
  const Stopwatch watch;
  // A Hermitian matrix needs no transposed copy, and no workspace for one.
  const bool is_same = mode == Mode::adjoint || (mode == Mode::transposed && !is_complex(x.type));
  if (is_same && setup.sparse() && setup.options().precond != Precond::custom &&
      setup.sparse()->is_hermitian())
    mode = Mode::plain;
  Report report = Solve(setup, mode, b, x).run();
  report.solve_seconds = watch.seconds() - (report.setup_seconds - setup.seconds());
  return report;
}

}  // namespace spargo::detail
