// Each choice here is one between renting and buying: go on paying a little for each solve, until the
// payments add up to the price of what would save them.

#include "solver/planner.hpp"

#include "solver/setup.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

Experience::Name name_of(const Plan& plan) { return {plan.method, plan.precond}; }

/// Whether what was learnt under the one first choice still holds under the other.
bool is_alike(const Plan& before, const Plan& now) {
  if (name_of(before) != name_of(now)) return false;
  return !before.forecast || now.forecast->solve > 0.8 * before.forecast->solve;
}

bool has_moved_far(const Array& diagonal_before, const Array& diagonal) {
  return any(less(0.25 * abs(diagonal_before), abs(diagonal - diagonal_before)));
}

}  // namespace

Experience Planner::experience() const {
  const UpdateLock lock(mutex_);
  return experience_;
}

// An inner solver should do the same in each use.
bool Planner::is_active() const {
  return setup_.options().precond == Precond::automatic && setup_.matrix().sparse() &&
         setup_.plans().size() > 1 && !setup_.is_inner();
}

CostModel Planner::model() const { return CostModel(*setup_.matrix().sparse()); }

FactorForecast Planner::factors(std::size_t plan) const {
  return {static_cast<const SparseOperator&>(*setup_.matrix_of(plan)), setup_.options(), setup_.fill()};
}

Work Planner::work_of_preconditioner(std::size_t plan) const {
  const Work work = setup_.preconditioner(plan).work;
  return work.passes > 0 ? work : model().expected_work(setup_.plans()[plan].precond);
}

double Planner::seconds_per_iteration(std::size_t plan) const {
  const Method method = setup_.plans()[plan].method;
  if (method == Method::direct)
    return model().iteration(Method::gmres, model().substitution(factors(plan).multiplications()));
  return model().iteration(method, work_of_preconditioner(plan));
}

// Between ranks it also saves messages.
bool Planner::panel_pays(std::size_t plan, int columns) const {
  const Method method = setup_.plans()[plan].method;
  return method == Method::direct || setup_.split() ||
         model().panel_pays(method, work_of_preconditioner(plan), columns);
}

double Planner::share_in_panel(std::size_t plan) const {
  const int widest = most_columns(setup_.matrix().given()->queue()->context());
  return panel_pays(plan, widest) ? model().share_in_panel() : 1;
}

double Planner::seconds_of_refresh(std::size_t plan) const {
  const Plan& own = setup_.plans()[plan];
  return own.method == Method::direct ? model().factoring(factors(plan).multiplications())
                                      : model().refresh(own.precond);
}

double Planner::least_seconds(std::size_t plan) const {
  const std::optional<Forecast>& forecast = setup_.plans()[plan].forecast;
  if (!forecast) return setup_.is_built(plan) ? 0 : factors(plan).least_seconds();
  return setup_.is_built(plan) ? forecast->solve : forecast->total();
}

bool Planner::takes_under(std::size_t plan, double budget) const {
  const Plan& own = setup_.plans()[plan];
  if (own.forecast || setup_.is_built(plan)) return least_seconds(plan) < budget;
  return factors(plan).takes_under(budget) && factors(plan).multiplications() <= own.most_multiplications;
}

bool Planner::has_lost(const Plan& plan) const { return experience().losers.contains(name_of(plan)); }

// With extra iterations that grow, the mean cost over a preconditioner's life is least where the latest
// reaches it.
bool Planner::is_set_up_due(const Experience& known) const {
  const Experience::Ageing& ageing = known.ageing;
  return ageing.latest_extra_seconds * (ageing.updates + 1) >= seconds_of_refresh(0) + ageing.extra_seconds;
}

bool Planner::are_factors_due(std::size_t direct, const Experience& known, offset_t columns) const {
  const FactorForecast forecast = factors(direct);
  const bool can_tell = columns > 1 && known.winner && setup_.is_built(*known.winner);
  const double share_of_iterating = can_tell ? share_in_panel(*known.winner) : 1;
  const auto has_paid_for_them = [&](Experience::Tally tally) {
    tally.seconds += static_cast<double>(columns - 1) * share_of_iterating * known.latest_seconds;
    tally.uses.solves += static_cast<double>(columns - 1) * share_in_panel(direct);
    return tally.uses.solves > 1 && forecast.takes_under(tally.seconds, tally.uses);
  };
  if (!has_paid_for_them(known.since_start) && !has_paid_for_them(known.since_update)) return false;
  // Nobody has asked for them, so they must leave room.
  Context& context = setup_.matrix().given()->queue()->context();
  const auto room =
      static_cast<double>(std::min<std::size_t>(context.pool().use().limit, context.info().memory));
  return !on_any_rank(setup_.split(), model().bytes_of_factors(forecast.multiplications()) > room / 4);
}

bool Planner::wants_trial() const {
  return is_active() && setup_.options().method == Method::automatic && !winner();
}

std::size_t Planner::leading_plan(offset_t columns) const {
  const Experience known = experience();
  if (!is_active() || !known.winner) return 0;
  const std::vector<Plan>& plans = setup_.plans();
  const Plan& winner = plans[*known.winner];
  if (winner.is_kept && known.ageing.latest_extra_seconds >= seconds_of_refresh(0)) return 1;
  if (winner.method == Method::direct) return *known.winner;
  const auto is_unlimited = [](const Plan& plan) {
    return plan.method == Method::direct && plan.most_multiplications == HUGE_VAL;
  };
  const auto direct = static_cast<std::size_t>(std::ranges::find_if(plans, is_unlimited) - plans.begin());
  return direct < plans.size() && !has_lost(plans[direct]) && are_factors_due(direct, known, columns)
             ? direct
             : *known.winner;
}

void Planner::learn(std::size_t plan, bool has_won, offset_t iterations, bool was_in_panel) const {
  if (!is_active()) return;
  const Plan& own = setup_.plans()[plan];
  const bool is_direct = own.method == Method::direct;
  const double each = has_won && (own.is_kept || !is_direct) ? seconds_per_iteration(plan) : 0;
  const bool is_shared = has_won && was_in_panel;
  const double own_share = is_shared ? share_in_panel(plan) : 1,
               share_of_factors = is_shared ? model().share_in_panel() : 1;
  const bool was_passed_over =
      !has_won && is_direct && own.most_multiplications < HUGE_VAL && iterations == 0;

  const UpdateLock lock(mutex_);
  Experience& known = experience_;
  if (!has_won) {
    if (own.is_kept)
      known.updates_to_wait = std::exchange(known.next_wait, std::min(2 * known.next_wait, 64));
    if (!own.is_kept && !was_passed_over) known.losers.insert(name_of(own));
    return;
  }
  known.winner = plan;
  known.latest_seconds = each * static_cast<double>(iterations);
  for (Experience::Tally* tally : {&known.since_start, &known.since_update}) {
    tally->seconds += own_share * known.latest_seconds;
    tally->uses.solves += share_of_factors;
  }
  if (!own.is_kept) {
    known.fresh_iterations = is_direct ? 2 : iterations;  // One refined solve is about two plain ones.
    return;
  }
  const double extra =
      own_share * each * static_cast<double>(std::max<offset_t>(iterations - known.fresh_iterations, 0));
  known.ageing.extra_seconds += extra;
  known.ageing.latest_extra_seconds += extra;
}

void Planner::start(const std::vector<Plan>& plans) { first_choice_ = plans.front(); }

Array Planner::diagonal_of_origin(std::size_t plan) const {
  const bool is_older = kept_diagonal_.memory && (setup_.plans()[plan].is_kept || !setup_.plans()[0].is_kept);
  return is_older ? kept_diagonal_ : setup_.matrix().sparse()->diagonal();
}

void Planner::take_over(const Planner& old) {
  first_choice_ = old.first_choice_;
  experience_ = {.winner = old.experience().winner, .fresh_iterations = old.experience().fresh_iterations};
  if (old.is_active()) kept_diagonal_ = old.diagonal_of_origin(experience_.winner.value_or(0));
}

bool Planner::is_worth_keeping(std::size_t plan) const {
  // Drift soon costs a few more iterations in each solve, and old factors need a dozen where new ones need
  // one.
  const double least_iterations_saved = setup_.plans()[plan].method == Method::direct ? 25 : 10;
  const Experience known = experience();
  if (plan != known.winner || known.updates_to_wait > 0) return false;
  if (setup_.plans()[plan].is_kept) return !is_set_up_due(known);
  return !setup_.preconditioner(plan).is_singular &&
         seconds_of_refresh(plan) > least_iterations_saved * seconds_per_iteration(plan);
}

std::optional<std::size_t> Planner::follow(const Planner& old, std::vector<Plan>& plans) {
  const Experience before = old.experience();
  if (!old.is_active() || !before.winner) return std::nullopt;
  const std::size_t old_leader = old.leading_plan();
  const Plan& leader = old.setup_.plans()[old_leader];
  const bool is_direct = leader.method == Method::direct;
  const bool is_last_resort = leader.precond == Precond::none && !is_direct && !leader.forecast;
  const auto same = std::ranges::find(plans, name_of(leader), name_of);
  const bool is_first_anyway = same == plans.begin();
  if (same == plans.end() || is_last_resort ||
      !(is_first_anyway || is_alike(*old.first_choice_, plans.front())))
    return std::nullopt;

  std::rotate(plans.begin(), same, same + 1);
  Plan& first = plans.front();
  if (!is_first_anyway)
    first.why = old_leader == before.winner ? "it worked for earlier values"
                                            : "repeated solves have cost as much as the factors";
  first.when = When::always;
  first.most_multiplications = HUGE_VAL;
  experience_ = {.fresh_iterations = before.fresh_iterations,
                 .losers = before.losers,
                 .since_start = before.since_start,
                 .updates_to_wait = std::max(before.updates_to_wait - 1, 0),
                 .next_wait = before.next_wait};
  ++experience_.since_start.uses.factorings;

  Array diagonal = old.is_worth_keeping(old_leader) ? old.diagonal_of_origin(old_leader) : Array{};
  if (!diagonal.memory || has_moved_far(diagonal, setup_.matrix().sparse()->diagonal())) {
    if (!is_direct) experience_.since_start.seconds += old.seconds_of_refresh(old_leader);
    return std::nullopt;
  }
  kept_diagonal_ = std::move(diagonal);
  if (leader.is_kept) experience_.ageing = {before.ageing.updates, before.ageing.extra_seconds};
  ++experience_.ageing.updates;
  first.forecast = {old.seconds_of_refresh(old_leader),
                    static_cast<double>(before.fresh_iterations) * old.seconds_per_iteration(old_leader)};
  Plan kept = first;
  kept.why = "the values have moved little, so the old set-up is kept";
  kept.is_kept = true;
  plans.insert(plans.begin(), kept);
  return old_leader;
}

}  // namespace spargo::detail
