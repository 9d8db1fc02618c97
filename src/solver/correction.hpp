#pragma once

#include "solver/convergence.hpp"

namespace spargo::detail {

/// The loop around every method: measure the true residual, let the method find a correction for it, and keep
/// that only if it helps. It keeps the report's iterations and history up to date.
class Correction {
 public:
  /// Measures the first guess, with the set-up's first plan. Throws where b or x is not finite.
  Correction(const Setup& setup, Mode mode, const Array& b, const Array& x, Report& report);

  bool is_done() const { return tests_.meets_both_tests(norms_); }
  bool meets_plain_test() const { return tests_.meets_plain_test(norms_); }
  /// Until `conclude`, it leaves out what no x can change.
  double residual() const { return norms_.plain; }
  double relative(double residual) const { return tests_.relative(residual); }
  /// Whether rounding accounts for the residual that the latest run left.
  bool at_precision() const { return at_precision_; }
  bool was_stopped() const { return stopped_; }
  double rounding() { return tests_.rounding(x_).plain; }

  /// Takes a workspace for that plan.
  void turn_to(std::size_t plan);
  /// Runs that plan until the report has `last` iterations. With `is_final`, CG's last iterate is kept
  /// whatever its residual.
  Reason run(offset_t last, bool is_final);
  /// After a run that ended at precision: iterative refinement, with each correction solved for in full.
  /// Where the corrections become small, x takes them, and the result is the size of the last one over that
  /// of x.
  std::optional<double> refine(offset_t last);
  /// Replaces x.
  void move_to(const Array& x);

  /// After a failure: goes back to an earlier x with a smaller residual, where one was left for the sake of
  /// the scaled test or of the fixed rows.
  void take_best_x();
  /// Puts the whole residual into the report, and fails it where the part that no x can change is too large.
  void conclude();

 private:
  /// For a step of the other's refinement: it solves for d from r.
  Correction(const Correction& outer, const Array& r, const Array& d, double rtol);

  const Elimination* elimination() const { return setup_.elimination_for(plan_); }
  void lease(bool weighted);
  /// Leaves b − A x with the method.
  ResidualNorms measure(const Array& x, bool with_scaled = false);
  /// The same, after solving the fixed rows.
  ResidualNorms complete_and_measure(const Array& x, bool with_scaled = false);
  void remember_x();
  /// Makes the residual ready for the method.
  Goal next_goal(bool by_scaled_test, bool refining);
  void add_callbacks(Goal& goal);
  /// What becomes of a correction that raises the residual. One on trial is undone if the solve ends higher.
  enum class IfWorse { drop, keep_on_trial, keep };
  /// Gives whether x has taken the method's correction.
  bool try_correction(double unit, bool by_scaled_test, IfWorse if_worse);
  bool is_barred_by_rounding();

  const Setup& setup_;
  Mode mode_;
  Array x_;
  Report& report_;
  const Correction* outer_ = nullptr;
  Convergence tests_;
  ResidualNorms norms_;  ///< Of x.
  std::size_t plan_;
  Setup::Lease krylov_;
  Array best_x_;
  ResidualNorms best_norms_;
  bool holds_residual_ = true;  ///< Whether the method has b − A x.
  bool at_precision_ = false, stopped_ = false, was_cut_short_ = false;
};

}  // namespace spargo::detail
