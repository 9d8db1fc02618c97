#include "krylov/krylov.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

double code(Stop stop) { return static_cast<int>(stop); }

}  // namespace

Krylov::Krylov(const System& system)
    : A(system.A),
      M(system.M),
      type(A.op->type()),
      size(A.op->rows()),
      system_(system),
      status_(make_array(system.queue, real_of(type), 3)),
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
  return iterate(goal);
}

void Krylov::stop_if(Program& program, const Term& truth, Stop why) const {
  program.assign(stop, where(truth, code(why), stop));
}

void Krylov::count_iteration(Program& program, const Term& residual) const {
  program.assign(iterations_, iterations_ + 1.0);
  program.assign(estimate_, residual);
  // Past 1 / epsilon, rounding has wiped out the right-hand side. NaN counts as past it.
  const Term otherwise =
      where(less(estimate_, 1 / epsilon_of(type)),
            where(less(iterations_, budget_), stop, code(Stop::budget)), code(Stop::diverged));
  program.assign(stop, where(less(estimate_, target_), code(Stop::reached), otherwise));
}

Outcome Krylov::look(const Goal& goal) const {
  const auto status = to_complex_host(status_);
  const Outcome outcome{static_cast<Stop>(status[0].real()), static_cast<offset_t>(status[1].real())};
  if (goal.watch) goal.watch(outcome.iterations, status[2].real());
  return outcome;
}

Outcome Krylov::repeat(Program& body, const Goal& goal) const {
  // A look idles the device, and iterations queued past the stop are launches wasted. So the host looks
  // less often as the run grows long.
  const int batch = body.involves_host() ? 1 : 8;
  Outcome outcome;
  while (outcome.stop == Stop::running) {
    const offset_t wanted =
        body.involves_host() ? 1 : std::clamp<offset_t>(outcome.iterations / (2 * offset_t{batch}), 1, 8);
    const offset_t batches = std::min(wanted, divide_up(goal.budget - outcome.iterations, batch));
    for (offset_t k = 0; k < batches; ++k) body.replay(batch);
    outcome = look(goal);
  }
  return outcome;
}

}  // namespace spargo::detail
