#pragma once

#include "solver/convergence.hpp"

namespace spargo::detail {

/// The x of one right-hand side, with the norms of its true residual.
class Iterate {
 public:
  /// Nothing is known of x until `start`.
  Iterate(const SystemMatrix& matrix, Mode mode, const Array& b, const Array& x, Tolerance tolerance);

  /// From the norms of the first guess, whose residual is in r. x becomes 0 for b = 0, and loses its part in
  /// the null space. Throws where x is not finite.
  void start(const ResidualNorms& norms, const Array& r);

  const Array& x() const { return x_; }
  Mode mode() const { return mode_; }
  const ResidualNorms& norms() const { return norms_; }
  double relative_residual() const { return check_.relative(norms_.plain); }
  bool is_converged() const { return check_.meets_both_tests(norms_); }
  bool meets_plain_test() const { return check_.meets_plain_test(norms_); }
  ResidualNorms rounding_level() { return check_.rounding_level(x_); }
  ConvergenceCheck& check() { return check_; }

  /// Puts b − A x into r, which may have no memory.
  ResidualNorms compute_residual(
      const Array& r = {}, ConvergenceCheck::Scaled scaled = ConvergenceCheck::Scaled::where_it_decides);
  /// For after x has been changed in place.
  void set_norms(const ResidualNorms& norms) { norms_ = norms; }

  struct Snapshot {
    Array x;
    ResidualNorms norms;
  };
  Snapshot snapshot() const { return {evaluated(queue_of(x_), x_), norms_}; }
  void move_to(const Snapshot& other);

  /// For before a step that may raise ‖r‖: it keeps a copy, unless it has one with a smaller residual.
  void remember();
  const std::optional<Snapshot>& best_remembered() const { return best_; }

 private:
  const SystemMatrix& matrix_;
  Mode mode_;
  Array x_;
  ConvergenceCheck check_;
  ResidualNorms norms_;
  std::optional<Snapshot> best_;
};

}  // namespace spargo::detail
