#include "solver/review.hpp"

#include "core/log.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

/// A Krylov method often stalls at first and gains speed later, so what is left counts as at most this many
/// times what is done. A plan that goes nowhere thus wastes a fifth of the factors' time, and half of another
/// iteration's, which is itself a guess.
constexpr double extrapolation_for_factors = 5, extrapolation_for_iteration = 2;
/// Both predictions are rough, and a change loses the Krylov space.
constexpr double margin_for_change = 1.4;

}  // namespace

Review::Review(const Setup& setup, std::size_t plan, std::vector<std::size_t> rivals)
    : plans_(setup.plans()), planner_(setup.planner()), rivals_(std::move(rivals)) {
  if (rivals_.empty()) return;
  seconds_per_iteration_ = planner_.seconds_per_iteration(plan);
  double cheapest = HUGE_VAL;
  for (const std::size_t rival : rivals_) cheapest = std::min(cheapest, planner_.least_seconds(rival));
  // A plan gets half of what it was expected to take, and the rate needs an earlier point.
  const double unquestioned = std::max(std::min(setup.plans()[plan].forecast->solve, cheapest) / 2,
                                       cheapest / extrapolation_for_factors / 2);
  first_review_ = static_cast<offset_t>(std::min(unquestioned / seconds_per_iteration_, 1e9));
}

void Review::watch(Goal& goal, offset_t earlier) {
  if (rivals_.empty()) return;
  const auto point = [earlier, target = goal.target](offset_t iterations, double residual) {
    return Point{static_cast<double>(earlier + iterations), std::log10(residual / target)};
  };
  // A run that aims at the other convergence test starts from another height.
  if (const Point start = point(0, 1); points_.empty() || start.decades > points_.back().decades + 2)
    points_ = {start};

  goal.first_review = first_review_ - earlier;
  goal.is_too_slow = [this, point](offset_t iterations, double residual) {
    return finds_cheaper_plan(point(iterations, residual));
  };
}

/// At the rate of the second half of the iterations.
double Review::iterations_left() const {
  const Point& now = points_.back();
  const auto is_later = [&](const Point& point) { return 2 * point.iterations > now.iterations; };
  const Point& halfway = *std::prev(std::find_if(points_.begin() + 1, points_.end(), is_later));
  const double rate = (halfway.decades - now.decades) / (now.iterations - halfway.iterations);
  return rate > 0 ? now.decades / rate : HUGE_VAL;
}

bool Review::finds_cheaper_plan(Point now) {
  points_.push_back({now.iterations, std::min(points_.back().decades, now.decades)});
  const double left = iterations_left() / margin_for_change;
  double best_guess = HUGE_VAL;  // The factors must beat the other iterations too.
  for (const std::size_t rival : rivals_)
    if (plans_[rival].forecast) best_guess = std::min(best_guess, planner_.least_seconds(rival));
  for (const std::size_t rival : rivals_) {
    const bool is_certain = best_guess == HUGE_VAL || plans_.front().is_kept;
    const double furthest = is_certain ? extrapolation_for_factors : extrapolation_for_iteration;
    const double budget = std::min(left, furthest * now.iterations) * seconds_per_iteration_;
    if (!planner_.takes_under(rival, plans_[rival].forecast ? budget : std::min(budget, best_guess)))
      continue;
    successor_ = rival;
    log(Level::debug, "after {} iterations, going on is predicted to take {:.2g} s", now.iterations, budget);
    return true;
  }
  return false;
}

}  // namespace spargo::detail
