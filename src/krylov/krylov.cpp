#include "krylov/krylov.hpp"

#include "kernels/launch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spargo::dialect {
template <class V>
struct HistoryKernels {
  SPARGO_KERNEL_FILE("krylov/history", V);
#include "krylov/history.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

double code(Stop stop) { return static_cast<int>(stop); }

/// A convergence check idles the device, and iterations that are queued past the stop are wasted launches. So
/// this is most of what the rate so far says is left. It decides no result, since the device stops itself.
offset_t iterations_to_queue(const RunResult& so_far, const Goal& goal) {
  const auto done = static_cast<double>(so_far.iterations);
  const double most = std::min({4 * done, 128.0, static_cast<double>(goal.most_iterations) - done});
  double wanted = most;
  if (so_far.residual < 1) {
    const double predicted_left = done * (std::log(goal.target) / std::log(so_far.residual) - 1);
    wanted = std::min(0.7 * predicted_left, most);
  }
  return static_cast<offset_t>(std::max(wanted, 1.0));
}

/// The first count of iterations from `least` on that has a review: a multiple of 8 with at most three
/// significant bits. So the counts do not depend on when else the host checks.
offset_t next_review(offset_t least, const Goal& goal) {
  least = std::max({least, goal.first_review, offset_t{1}});
  const offset_t step =
      std::max<offset_t>(static_cast<offset_t>(std::bit_floor(static_cast<std::uint64_t>(least))) / 4, 8);
  return divide_up(least, step) * step;
}

}  // namespace

KrylovMethod::KrylovMethod(const MethodInput& input)
    : A(input.A),
      M(input.M),
      type(A.op->type()),
      extent(A.op->height()),
      input_(input),
      status_(make_array(input.queue, real_of(type), HISTORY_START + (keeps_history() ? HISTORY_LENGTH : 0))),
      iterations_(element(status_, 1)),
      estimate_(element(status_, 2)),
      target_(real_scalar()),
      most_iterations_(real_scalar()),
      stop(element(status_, 0)),
      unit(real_scalar()),
      earlier_breakdowns(real_scalar()),
      r(vector()),
      d(vector()) {}

RunResult KrylovMethod::run(const Goal& goal) {
  constexpr offset_t most_that_a_float_counts = offset_t{1} << 24;
  Program start = program();
  start.assign(stop, code(Stop::running));
  start.assign(iterations_, 0.0);
  start.assign(estimate_, 1.0);
  start.assign(target_, goal.target);
  start.assign(most_iterations_,
               static_cast<double>(std::min(goal.most_iterations, most_that_a_float_counts)));
  start.assign(unit, goal.unit);
  start.assign(earlier_breakdowns, static_cast<double>(goal.earlier_breakdowns));
  start.run();
  reported_iterations_ = 0;
  return iterate(goal);
}

void KrylovMethod::stop_if(Program& program, const Term& truth, Stop why) const {
  program.assign(stop, where(truth, code(why), stop));
}

void KrylovMethod::count_iteration(Program& program, const Term& residual, const Term& is_breakdown) const {
  program.assign(iterations_, iterations_ + 1.0);
  program.assign(estimate_, residual);
  // Past 1 / epsilon, rounding has wiped out the right-hand side. NaN is not bounded either.
  const Term is_bounded = less(estimate_, 1 / epsilon_of(type));
  Term next = where(less(iterations_, most_iterations_), stop, code(Stop::out_of_iterations));
  next = where(is_bounded, next, code(Stop::diverged));
  next = where(less(estimate_, target_), code(Stop::reached), next);
  program.assign(stop, next);
  if (is_breakdown) stop_if(program, is_breakdown, Stop::breakdown);

  if (!keeps_history()) return;
  program.launch(with_type(status_.type, [&]<class V>() {
    return bind_kernel(input_.queue->context(), SPARGO_KERNEL(dialect::HistoryKernels<V>, extend_history), 1,
                       status_);
  }));
}

RunResult KrylovMethod::check_convergence(const Goal& goal) {
  const auto status = to_complex_host(status_);
  RunResult result{.stop = static_cast<Stop>(status[0].real()),
                   .iterations = static_cast<offset_t>(status[1].real()),
                   .residual = status[2].real()};
  while (keeps_history() && reported_iterations_ < result.iterations) {
    const offset_t iteration = ++reported_iterations_;
    const bool asks_to_stop =
        goal.on_iteration(iteration, status[HISTORY_START + iteration % HISTORY_LENGTH].real());
    if (asks_to_stop && result.stop == Stop::running) result.stop = Stop::asked;
  }
  if (goal.on_check) goal.on_check(result.iterations, result.residual);
  const bool has_review = goal.is_too_slow && next_review(result.iterations, goal) == result.iterations;
  if (has_review && result.stop == Stop::running && goal.is_too_slow(result.iterations, result.residual))
    result.stop = Stop::too_slow;
  return result;
}

bool KrylovMethod::checks_every_iteration(const Program& body) const {
  return input_.options->monitor || body.involves_host();
}

RunResult KrylovMethod::repeat(Program& body, const Goal& goal) {
  const bool is_in_step = checks_every_iteration(body);
  const int per_replay = is_in_step ? 1 : 8;
  RunResult result;
  while (result.stop == Stop::running) {
    offset_t wanted = is_in_step ? 1 : iterations_to_queue(result, goal);
    if (goal.is_too_slow)
      wanted = std::min(wanted, next_review(result.iterations + 1, goal) - result.iterations);
    for (offset_t queued = 0; queued < wanted; queued += per_replay) body.replay(per_replay);
    result = check_convergence(goal);
  }
  return result;
}

}  // namespace spargo::detail
