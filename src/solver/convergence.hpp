#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// The norms of one residual r, without the part that no x can change.
struct ResidualNorms {
  double plain = 0;   ///< ‖r‖; NaN where x is not finite.
  double scaled = 0;  ///< ‖D⁻¹r‖. It is left at 0 where it cannot matter yet.
};

/// The two tests for one right-hand side. With t = max(rtol, atol / ‖b‖), and D the rows' largest magnitudes,
/// the plain one is ‖r‖ ≤ t ‖b‖, and the scaled one ‖D⁻¹r‖ ≤ 10 t ‖D⁻¹b‖.
class Convergence {
 public:
  Convergence(const Setup& setup, Mode mode, const Array& b, double rtol, double atol);

  /// Puts b − A x into r. The first call also measures b, and throws where that is not finite.
  ResidualNorms measure(Program program, const Array& x, const Array& r, bool with_scaled = false);
  /// b − A x for a step of refinement. The usual one can stay at a wrong x, since its rounding has a bias.
  Array refinement_residual(const Array& x, int step) const;
  /// Adds the statements that solve the fixed rows for their unknowns. They overwrite r.
  void solve_fixed_rows(Program& program, const Array& x, const Array& r) const;

  bool meets_plain_test(const ResidualNorms& norms) const { return norms.plain <= target_; }
  bool meets_both_tests(const ResidualNorms& norms) const {
    return meets_plain_test(norms) && !(norms.scaled > scaled_target_);
  }
  /// Whether the scaled test is the further from being met.
  bool scaled_test_leads(const ResidualNorms& norms) const;
  /// How many times too large the residual is, by both tests together.
  double excess(const ResidualNorms& norms) const;

  /// Weights in whose norm a small residual meets both tests, up to a common factor. Empty where the rows
  /// that a method sees, `is_free` or else all, are even enough for the plain norm to do.
  Term row_weights(const Array* is_free) const;

  /// ε ‖ |A| |x| ‖, and the same with each row over its scale: no solver can be asked for less.
  ResidualNorms rounding(const Array& x);

  double b_norm() const { return b_norm_; }
  double target() const { return target_; }
  double tolerance() const { return tolerance_; }
  double relative(double residual) const { return b_norm_ > 0 ? residual / b_norm_ : 0; }
  /// ‖D⁻¹r‖ / ‖D⁻¹b‖, or the plain ratio where the rows are even.
  double scaled_relative(const ResidualNorms& norms) const;
  /// The parts of the latest residual in the declared null space, and in rows that are empty.
  double in_null_space() const { return in_null_space_; }
  double in_empty_rows() const { return in_empty_rows_; }

 private:
  void set_targets(double b_norm);
  double scaled_norm(const Array& r);

  const Setup& setup_;
  Mode mode_;
  Applied A_;
  Array b_;  ///< With zeros in the rows that are empty.
  Array scales_, norms_;
  StoredPtr magnitudes_;
  double rtol_, atol_;
  bool knows_b_ = false;
  double b_norm_ = 0, scaled_b_norm_ = 0, tolerance_ = 0;
  double target_ = 0, scaled_target_ = 0;  ///< For the part of the residual that x can change.
  double in_null_space_ = 0, in_empty_rows_ = 0;
};

}  // namespace spargo::detail
