#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// Watches a plan's iterations for one column, and ends them once another plan is predicted to be cheaper
/// than going on.
class Review {
 public:
  /// `rivals` are the plans that might follow.
  Review(const Setup& setup, std::size_t plan, std::vector<std::size_t> rivals);

  /// Gives the goal of the next run its call. `earlier` counts the plan's iterations before that run.
  void watch(Goal& goal, offset_t earlier);

  /// The cheaper plan, once there is one.
  std::optional<std::size_t> successor() const { return successor_; }

 private:
  struct Point {
    double iterations;
    double decades;  ///< From the least residual so far down to the target.
  };

  bool finds_cheaper_plan(Point now);
  double iterations_left() const;

  const std::vector<Plan>& plans_;
  const Planner& planner_;
  std::vector<std::size_t> rivals_;
  double seconds_per_iteration_ = 0;
  offset_t first_review_ = 0;
  std::vector<Point> points_;
  std::optional<std::size_t> successor_;
};

}  // namespace spargo::detail
