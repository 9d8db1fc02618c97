#pragma once

#include "solver/defect_correction.hpp"

namespace spargo::detail {

/// A plan's turn in a solve.
struct Turn {
  bool is_resumed = false;  ///< It was only slow, and goes on now that all later plans have had their turn.
  std::size_t plan = 0;

  /// The order in which turns are taken.
  bool operator<(const Turn& other) const {
    return std::pair(is_resumed, plan) < std::pair(other.is_resumed, other.plan);
  }
};

/// What came of a turn for one right-hand side.
struct Outcome {
  enum class Status {
    not_needed,    ///< The first guess already met the tolerance.
    not_possible,  ///< The plan has no preconditioner, or does not fit in memory.
    kept,          ///< It ran, and x is what it found.
    set_aside,  ///< It ran, and made x so large that no plan could go on from there. x is as it was before.
  };

  Turn turn;
  Status status;
  CorrectionResult result;
  std::string note = {};  ///< On the plan's set-up, or on why it has none.
  offset_t iterations = 0;
  double relative_residual = 0;
  std::optional<double> error_estimate = std::nullopt;  ///< Where refinement showed that x has settled.
  std::optional<std::size_t> successor = std::nullopt;  ///< The plan that a review found cheaper.
  AttemptCost cost = {};

  bool has_run() const { return status == Status::kept || status == Status::set_aside; }
};

/// One right-hand side on its way through the plans.
struct Column {
  Iterate iterate;
  IterationLog log;
  std::size_t first_plan = 0;
  std::vector<Outcome> outcomes = {};
  /// The x with the least residual among those that were set aside.
  std::optional<Iterate::Snapshot> set_aside = std::nullopt;
  double setup_seconds = 0;  ///< Of the plans that were first built for it.
  double solve_seconds = 0;  ///< With an equal share of what it did together with others.
  bool is_in_panel = false;
};

/// Whether a relative residual is small enough to show that the system has a solution.
inline bool is_small_residual(double relative_residual, Type type) {
  return relative_residual < std::cbrt(epsilon_of(type));
}

}  // namespace spargo::detail
