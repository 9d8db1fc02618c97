#pragma once

#include "krylov/krylov.hpp"
#include "solver/convergence.hpp"

namespace spargo::detail {

/// The x of one right-hand side, with the norms of its true residual.
class Iterate {
 public:
  /// Nothing is known of x until `start`.
  Iterate(const SystemMatrix& matrix, Mode mode, const Array& b, const Array& x, Tolerance tolerance);

  /// Measures the first guess, and leaves its residual with the method, which may be null. x becomes 0 for b
  /// = 0, and loses its part in the null space. Throws where b or x is not finite.
  void start(const KrylovMethod* method);

  const Array& x() const { return x_; }
  Mode mode() const { return mode_; }
  const ResidualNorms& norms() const { return norms_; }
  double relative_residual() const { return check_.relative(norms_.plain); }
  bool is_converged() const { return check_.meets_both_tests(norms_); }
  bool meets_plain_test() const { return check_.meets_plain_test(norms_); }
  ResidualNorms rounding_level() { return check_.rounding_level(x_); }
  ConvergenceCheck& check() { return check_; }

  /// Puts b − A x into the method's vector, or with no method into one that is not kept.
  ResidualNorms compute_residual(const KrylovMethod* method, ConvergenceCheck::Scaled scaled =
                                                                 ConvergenceCheck::Scaled::where_it_decides);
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
