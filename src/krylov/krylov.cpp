#include "krylov/krylov.hpp"

#include "kernels/launch.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::dialect {
template <class V>
struct TrailKernels {
  SPARGO_KERNEL_FILE("krylov/trail", V);
#include "krylov/trail.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

double code(Stop stop) { return static_cast<int>(stop); }

/// A look idles the device, and iterations queued past the stop are wasted launches. So queue most of what
/// the rate so far says is left. This decides no result, since the device stops itself.
offset_t iterations_ahead(const Outcome& so_far, const Goal& goal) {
  const auto done = static_cast<double>(so_far.iterations);
  const double left =
      so_far.residual < 1 ? done * (std::log(goal.target) / std::log(so_far.residual) - 1) : 1e9;
  const double most = std::min({4 * done, 128.0, static_cast<double>(goal.budget) - done});
  return static_cast<offset_t>(std::max(std::min(0.7 * left, most), 1.0));
}

}  // namespace

Krylov::Krylov(const System& system)
    : A(system.A),
      M(system.M),
      type(A.op->type()),
      extent(A.op->height()),
      system_(system),
      status_(make_array(system.queue, real_of(type), 3 + (system.keeps_trail ? TRAIL_LENGTH : 0))),
      iterations_(element(status_, 1)),
      estimate_(element(status_, 2)),
      target_(real_scalar()),
      budget_(real_scalar()),
      stop(element(status_, 0)),
      unit(real_scalar()),
      restarts(real_scalar()),
      r(vector()),
      d(vector()) {}

Outcome Krylov::run(const Goal& goal) {
  constexpr offset_t countable = offset_t{1} << 24;  // In single precision.
  Program start = program();
  start.assign(stop, code(Stop::running));
  start.assign(iterations_, 0.0);
  start.assign(estimate_, 1.0);
  start.assign(target_, goal.target);
  start.assign(budget_, static_cast<double>(std::min(goal.budget, countable)));
  start.assign(unit, goal.unit);
  start.assign(restarts, static_cast<double>(goal.restarts));
  start.run();
  noted_ = 0;
  return iterate(goal);
}

void Krylov::stop_if(Program& program, const Term& truth, Stop why) const {
  program.assign(stop, where(truth, code(why), stop));
}

void Krylov::count_iteration(Program& program, const Term& residual, const Term& breakdown) const {
  program.assign(iterations_, iterations_ + 1.0);
  program.assign(estimate_, residual);
  // Past 1 / epsilon, rounding has wiped out the right-hand side. NaN counts as past it.
  const Term otherwise =
      where(less(estimate_, 1 / epsilon_of(type)),
            where(less(iterations_, budget_), stop, code(Stop::budget)), code(Stop::diverged));
  program.assign(stop, where(less(estimate_, target_), code(Stop::reached), otherwise));
  if (breakdown) stop_if(program, breakdown, Stop::breakdown);
  if (!system_.keeps_trail) return;
  program.launch(with_type(status_.type, [&]<class V>() {
    return bind_kernel(system_.queue->context(), SPARGO_KERNEL(dialect::TrailKernels<V>, extend_trail), 1,
                       status_);
  }));
}

Outcome Krylov::look(const Goal& goal) {
  const auto status = to_complex_host(status_);
  Outcome outcome{static_cast<Stop>(status[0].real()), static_cast<offset_t>(status[1].real()),
                  status[2].real()};
  while (system_.keeps_trail && noted_ < outcome.iterations) {
    ++noted_;
    if (goal.note(noted_, status[3 + noted_ % TRAIL_LENGTH].real()) && outcome.stop == Stop::running)
      outcome.stop = Stop::asked;
  }
  if (goal.watch) goal.watch(outcome.iterations, outcome.residual);
  return outcome;
}

Outcome Krylov::repeat(Program& body, const Goal& goal) {
  const int batch = looks_every_time(body) ? 1 : 8;
  Outcome outcome;
  while (outcome.stop == Stop::running) {
    const offset_t ahead = looks_every_time(body) ? 1 : iterations_ahead(outcome, goal);
    for (offset_t queued = 0; queued < ahead; queued += batch) body.replay(batch);
    outcome = look(goal);
  }
  return outcome;
}

}  // namespace spargo::detail
