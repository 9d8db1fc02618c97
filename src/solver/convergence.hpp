#pragma once

#include "solver/system_matrix.hpp"

#include <span>

namespace spargo::detail {

/// The norms of one residual r, without the part that no x can change.
struct ResidualNorms {
  double plain = 0;   ///< ‖r‖. Both are infinite where x or r is not finite.
  double scaled = 0;  ///< ‖D⁻¹r‖. It is left at 0 where it cannot matter yet.

  bool is_finite() const { return plain < HUGE_VAL; }
};

struct Tolerance {
  double rtol, atol;
};

/// The convergence check for one right-hand side. With t = max(rtol, atol / ‖b‖), and D the rows' largest
/// magnitudes, the plain test is ‖r‖ ≤ t ‖b‖, and the scaled test is ‖D⁻¹r‖ ≤ 10 t ‖D⁻¹b‖.
class ConvergenceCheck {
 public:
  ConvergenceCheck(const SystemMatrix& matrix, Mode mode, const Array& b, Tolerance tolerance);

  /// The scaled norm costs a pass and a wait, so it is usually found only once the plain test is met.
  enum class Scaled { where_it_decides, always };
  /// With `solved_first`, the eliminated rows of x are solved for their unknowns before it is measured.
  enum class FixedRows { as_they_are, solved_first };

  struct Measurement {
    ConvergenceCheck* check;
    Array x, r;
    Scaled scaled = Scaled::where_it_decides;
  };
  /// Puts b − A x into each r, with one read of A for each panel of them. All checks are for one matrix and
  /// mode. A check's first measurement also measures b, and throws where that is not finite.
  static std::vector<ResidualNorms> measure(std::span<const Measurement> columns,
                                            FixedRows fixed_rows = FixedRows::as_they_are);
  /// b − A x for a step of refinement. The usual one can stay at a wrong x, since its rounding has a bias.
  Array refinement_residual(const Array& x, int step) const;

  bool meets_plain_test(const ResidualNorms& norms) const { return norms.plain <= target_; }
  bool meets_both_tests(const ResidualNorms& norms) const {
    return meets_plain_test(norms) && !fails_scaled_test(norms);
  }
  /// Whether the scaled test is the further from being met.
  bool scaled_test_leads(const ResidualNorms& norms) const;
  /// How many times too large the residual is, by both tests together.
  double excess(const ResidualNorms& norms) const;

  /// Weights in whose norm a small residual meets both tests, up to a common factor. Empty where the rows
  /// that a method sees, `is_free` or else all, are even enough for the plain norm to do.
  Term row_weights(const Array* is_free) const;

  /// ε ‖ |A| |x| ‖, and the same with each row over its scale: no solver can be asked for less. It needs a
  /// sparse matrix.
  ResidualNorms rounding_level(const Array& x);

  double b_norm() const { return b_norm_; }
  /// For the whole residual, and for the part of it that x can change.
  double tolerance() const { return tolerance_; }
  double target() const { return target_; }
  double relative(double residual) const { return b_norm_ > 0 ? residual / b_norm_ : 0; }
  /// ‖D⁻¹r‖ / ‖D⁻¹b‖, or the plain ratio where the rows are even.
  double scaled_relative(const ResidualNorms& norms) const;
  /// The parts of the latest residual in the declared null space, and in rows that are empty.
  double in_null_space() const { return in_null_space_; }
  double in_empty_rows() const { return in_empty_rows_; }

 private:
  bool fails_scaled_test(const ResidualNorms& norms) const { return norms.scaled > scaled_target_; }
  /// What one pass finds of a column.
  struct Sums {
    double r_norm, b_norm, not_finite_in_x;
  };

  std::vector<Sums> find_residuals(std::span<const Measurement> panel, FixedRows fixed_rows) const;
  ResidualNorms norms_from(const Sums& sums, const Array& r, Scaled scaled);
  void set_targets(double b_norm);
  double scaled_norm(const Array& r);

  const SystemMatrix& matrix_;
  Mode mode_;
  Applied A_;
  Array b_;  ///< With zeros in the rows that are empty.
  Array scales_;
  SparseOperatorPtr magnitudes_;
  Tolerance given_;
  bool has_measured_b_ = false;
  double b_norm_ = 0, scaled_b_norm_ = 0, tolerance_ = 0;
  double target_ = 0, scaled_target_ = 0;
  double in_null_space_ = 0, in_empty_rows_ = 0;
};

}  // namespace spargo::detail
