#include "solver/turns.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

bool ends_the_solve(const Column& column) {
  const Outcome& last = column.outcomes.back();
  if (last.result.reason == Reason::converged || last.result.reason == Reason::stopped) return true;
  if (last.has_run() && column.log.has_reached_cap()) return true;
  // No other plan could get under the rounding of the same x.
  return last.status == Outcome::Status::kept && last.result.is_at_precision;
}

bool has_factored(const Setup& setup, const Column& column) {
  return std::ranges::any_of(column.outcomes, [&](const Outcome& outcome) {
    const Plan& plan = setup.plans()[outcome.turn.plan];
    return plan.method == Method::direct && !plan.is_kept && outcome.result.reason != Reason::too_large;
  });
}

bool cg_found_indefinite(const Setup& setup, const Column& column) {
  return std::ranges::any_of(column.outcomes, [&](const Outcome& outcome) {
    const Plan& plan = setup.plans()[outcome.turn.plan];
    return plan.method == Method::cg && !plan.is_kept && outcome.result.reason == Reason::indefinite;
  });
}

bool is_worth_trying(const Setup& setup, std::size_t index, const Column& column) {
  const Plan& plan = setup.plans()[index];
  const auto is_own = [&](const Outcome& outcome) { return outcome.turn.plan == index; };
  if (plan.is_kept || std::ranges::any_of(column.outcomes, is_own)) return false;
  if (plan.when == When::nothing_has_run) return index == setup.first_plan();
  if (plan.when == When::cg_found_indefinite) return cg_found_indefinite(setup, column);
  if (plan.method == Method::cg) return !cg_found_indefinite(setup, column);
  if (plan.method == Method::direct) return !has_factored(setup, column);
  return true;
}

/// The latest plan that was left only because its patience ran out.
std::optional<Turn> resumed_slow_plan(const Setup& setup, const Column& column) {
  std::optional<Turn> slow;
  for (const Outcome& outcome : column.outcomes) {
    const Plan& plan = setup.plans()[outcome.turn.plan];
    const bool was_impatient = plan.patience < default_max_iters || outcome.successor;
    if (was_impatient && !plan.is_kept && outcome.result.reason == Reason::max_iters)
      slow = Turn{.is_resumed = true, .plan = outcome.turn.plan};
  }
  return slow;
}

}  // namespace

std::optional<Turn> next_turn(const Setup& setup, const Column& column) {
  if (column.outcomes.empty()) return Turn{.plan = column.first_plan};
  const Outcome& last = column.outcomes.back();
  if (ends_the_solve(column) || last.turn.is_resumed) return std::nullopt;
  if (last.successor) return Turn{.plan = *last.successor};
  for (std::size_t plan = 0; plan < setup.plans().size(); ++plan) {
    if (!is_worth_trying(setup, plan, column)) continue;
    // The order weighed the factors against the first plan alone.
    for (const std::size_t rival : rivals_of(setup, column, {.plan = plan}))
      if (setup.plans()[rival].method == Method::direct &&
          setup.planner().takes_under(rival, setup.planner().least_seconds(plan)))
        return Turn{.plan = rival};
    return Turn{.plan = plan};
  }
  // Where even the factors have failed, more iterations would not help.
  if (has_factored(setup, column)) return std::nullopt;
  return resumed_slow_plan(setup, column);
}

std::vector<std::size_t> rivals_of(const Setup& setup, const Column& column, Turn turn) {
  std::vector<std::size_t> rivals;
  if (turn.is_resumed || !setup.plans()[turn.plan].is_reviewed()) return rivals;
  for (std::size_t index = 0; index < setup.plans().size(); ++index) {
    const Plan& plan = setup.plans()[index];
    const bool has_prediction = plan.forecast || plan.method == Method::direct;
    // What has slowed a stronger plan would slow this one too.
    const bool is_weak =
        plan.method != Method::direct && (plan.precond == Precond::jacobi || plan.precond == Precond::none);
    if (index != turn.plan && has_prediction && !is_weak && is_worth_trying(setup, index, column) &&
        !setup.planner().has_lost(plan))
      rivals.push_back(index);
  }
  return rivals;
}

}  // namespace spargo::detail
