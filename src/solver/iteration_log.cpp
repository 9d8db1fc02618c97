#include "solver/iteration_log.hpp"

namespace spargo::detail {

void IterationLog::start(double b_norm, double first_residual) {
  b_norm_ = b_norm;
  if (options_.history) history_.push_back(relative(first_residual));
}

void IterationLog::listen_to(Goal& goal, std::function<Term()> current_x) {
  const auto progress = [this, unit = goal.unit](offset_t iterations_of_run, double residual) {
    return Progress{iterations_ + iterations_of_run, relative(residual * unit)};
  };
  if (options_.progress)
    goal.on_check = [this, progress](offset_t iterations, double residual) {
      options_.progress(progress(iterations, residual));
    };
  goal.on_iteration = [this, progress, current_x = std::move(current_x)](offset_t iterations,
                                                                         double residual) {
    const Progress now = progress(iterations, residual);
    if (options_.history) history_.push_back(now.relative_residual);
    if (options_.monitor && !monitor_asked_to_stop_)
      monitor_asked_to_stop_ = options_.monitor(ProgressWithIterate{now, current_x()});
    return monitor_asked_to_stop_;
  };
}

}  // namespace spargo::detail
