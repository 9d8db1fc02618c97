#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// The loop around every method: measure the true residual, let the method find a correction for it, and keep
/// that only if it helps. It keeps the report's residual, iterations and history up to date.
class Correction {
 public:
  /// Measures the first guess, with the set-up's first plan. Throws where b or x is not finite.
  Correction(const Setup& setup, Mode mode, const Array& b, const Array& x, Report& report);

  bool is_done() const { return report_.residual <= target_; }
  double relative(double residual) const { return b_norm_ > 0 ? residual / b_norm_ : 0; }
  /// Whether rounding accounts for the residual that the latest run left.
  bool at_precision() const { return at_precision_; }

  /// Takes a workspace for that plan.
  void turn_to(std::size_t plan);
  /// Runs that plan until the report has `last` iterations. With `is_final`, CG's last iterate is kept
  /// whatever its residual.
  Reason run(offset_t last, bool is_final);
  /// Until this call, the report's residual leaves out what lies in a declared null space.
  void conclude();

 private:
  double measure(const Array& x);
  Goal next_goal(offset_t last, bool refining);

  const Setup& setup_;
  Applied A_;
  Array b_, x_, norms_;
  Report& report_;
  std::size_t plan_;
  Setup::Lease krylov_;
  double b_norm_ = 0, tolerance_ = 0;
  double lasting_ = 0;          ///< The part of the residual in the null space.
  double target_ = 0;           ///< For the rest.
  bool holds_residual_ = true;  ///< Whether the method has b − A x.
  bool at_precision_ = false, stopped_ = false;
};

}  // namespace spargo::detail
