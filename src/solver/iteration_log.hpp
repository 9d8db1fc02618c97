#pragma once

#include "krylov/krylov.hpp"

namespace spargo::detail {

/// What a monitor is really given.
struct ProgressWithIterate : Progress {
  Term x;  ///< Valid during the call. With GMRES it is that of the latest restart.
};

/// The iterations of one right-hand side over all plans and restarts, and what the caller hears of them.
class IterationLog {
 public:
  explicit IterationLog(const Options& options) : options_(options) {}

  void start(double b_norm, double first_residual);
  /// Gives the goal of the next run its calls. `current_x` is asked for during the run, if there is a
  /// monitor.
  void listen_to(Goal& goal, std::function<Term()> current_x);
  /// For after that run.
  void count(offset_t iterations) { iterations_ += iterations; }

  offset_t iterations() const { return iterations_; }
  bool has_reached_cap() const { return iterations_ == options_.max_iters; }
  bool monitor_asked_to_stop() const { return monitor_asked_to_stop_; }
  /// Empty unless the options ask for it.
  const std::vector<double>& residual_history() const { return history_; }

 private:
  double relative(double residual) const { return b_norm_ > 0 ? residual / b_norm_ : 0; }

  const Options& options_;
  double b_norm_ = 0;
  offset_t iterations_ = 0;
  bool monitor_asked_to_stop_ = false;
  std::vector<double> history_;
};

}  // namespace spargo::detail
