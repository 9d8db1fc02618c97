#pragma once

#include <spargo/options.hpp>
#include <spargo/report.hpp>
#include <spargo/sparse_matrix.hpp>

namespace spargo {
namespace detail {
class SolverState;
}

/// A handle to the set-up for solving with one square matrix or operator. Many threads may solve at once.
template <Value T>
class Solver {
 public:
  /// Throws for a matrix that is not square or holds NaN or Inf, and for options out of range.
  explicit Solver(const Operator<T>& matrix, const Options& options = {});
  /// With the caller's own approximation of the inverse. GMRES lets it vary from one use to the next.
  Solver(const Operator<T>& matrix, const Operator<T>& preconditioner, const Options& options = {});

  /// x is the first guess, or empty for zero, and then the answer. It stays finite whatever happens.
  /// Throws where b or x holds NaN or Inf.
  Report solve(const Vector<T>& b, Vector<T>& x, Mode mode = Mode::plain) const;
  /// One report for each column.
  std::vector<Report> solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode = Mode::plain) const;

  /// Takes new values on the same pattern, or a part of it. A preconditioner that the caller supplied is
  /// always kept.
  void update(const Operator<T>& matrix, Reuse reuse = Reuse::structure);

  /// What a solve will start with: under the automatic choice, the plan that worked last.
  Method method() const;
  Precond precond() const;

  /// The preconditioner of the current set-up. Throws where that failed.
  Operator<T> preconditioner() const;
  /// Solves from a zero guess with the current set-up, and passes on the result; with a warning where that
  /// did not converge.
  Operator<T> inverse() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::SolverState> inner_;
};

}  // namespace spargo
