#include "krylov/krylov.hpp"

#include "kernels/launch.hpp"

#include <algorithm>
#include <bit>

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

}  // namespace

// It is a multiple of 8 with at most three significant bits, so it does not depend on when else the host
// checks.
offset_t next_review(offset_t least, const Goal& goal) {
  least = std::max({least, goal.first_review, offset_t{1}});
  const offset_t step =
      std::max<offset_t>(static_cast<offset_t>(std::bit_floor(static_cast<std::uint64_t>(least))) / 4, 8);
  return divide_up(least, step) * step;
}

KrylovMethod::KrylovMethod(const MethodInput& input)
    : A(input.A),
      M(input.M),
      type(A.op->type()),
      extent(A.op->height()),
      input_(input),
      status_(make_array(input.queue, real_of(type), HISTORY_START + (keeps_history() ? HISTORY_LENGTH : 0),
                         input.columns)),
      iterations_(element(status_, 1)),
      estimate_(element(status_, 2)),
      target_(real_scalar()),
      most_iterations_(real_scalar()),
      stop(element(status_, 0)),
      unit(real_scalar()),
      earlier_breakdowns(real_scalar()),
      r(vector()),
      d(vector()) {
  state_.push_back(status_);
  if (input.row_weights.memory) state_.push_back(input.row_weights);
}

void KrylovMethod::run(const PanelRun& runs) {
  constexpr offset_t most_that_a_float_counts = offset_t{1} << 24;
  Program start = program();
  for (int column = 0; column < columns(); ++column) {
    const Goal& goal = runs.columns[column < std::ssize(runs.columns) ? column : 0]->goal;
    const auto set = [&](const Array& scalar, double value) {
      start.assign(column_of(scalar, column), value);
    };
    set(stop, code(Stop::running));
    set(iterations_, 0);
    set(estimate_, 1);
    set(target_, goal.target);
    set(most_iterations_, static_cast<double>(std::min(goal.most_iterations, most_that_a_float_counts)));
    set(unit, goal.unit);
    set(earlier_breakdowns, goal.earlier_breakdowns);
    start.end_pass();  // So one kernel serves all widths.
  }
  start.run();
  iterate(runs);
}

Term KrylovMethod::preconditioned(Program& program, const Array& x) {
  const bool had_vector = preconditioned_.memory != nullptr;
  Term result = M(program, x, preconditioned_);
  if (preconditioned_.memory && !had_vector) state_.push_back(preconditioned_);
  return result;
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
    return bind_kernel(input_.queue->context(), SPARGO_KERNEL(dialect::HistoryKernels<V>, extend_history),
                       columns(), columns(), entries_of(status_));
  }));
}

void KrylovMethod::check_convergence(const PanelRun& runs) {
  const auto all = to_complex_host(entries_of(status_));
  bool is_first = true;
  for (int column = 0; column < std::ssize(runs.columns); ++column) {
    if (!runs.columns[column]->is_running()) continue;
    auto& [goal, result, reported_iterations] = *runs.columns[column];
    const auto status = [&](offset_t entry) { return all[entry * columns() + column].real(); };
    const auto on_device = static_cast<Stop>(status(0));
    result = {.stop = on_device, .iterations = static_cast<offset_t>(status(1)), .residual = status(2)};
    while (keeps_history() && reported_iterations < result.iterations) {
      const offset_t iteration = ++reported_iterations;
      const bool asks_to_stop =
          goal.on_iteration(iteration, status(HISTORY_START + iteration % HISTORY_LENGTH));
      if (asks_to_stop && result.stop == Stop::running) result.stop = Stop::asked;
    }
    if (std::exchange(is_first, false) && goal.on_check) goal.on_check(result.iterations, result.residual);
    const bool has_review = goal.is_too_slow && next_review(result.iterations, goal) == result.iterations;
    if (has_review && result.stop == Stop::running && goal.is_too_slow(result.iterations, result.residual))
      result.stop = Stop::too_slow;
    if (result.stop != on_device && columns() > 1) evaluate(column_of(stop, column), code(result.stop));
  }
}

bool KrylovMethod::checks_every_iteration(const Program& body) const {
  return input_.options->monitor || body.involves_host();
}

}  // namespace spargo::detail
