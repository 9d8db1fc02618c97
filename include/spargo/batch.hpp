#pragma once

#include <spargo/dense_matrix.hpp>
#include <spargo/options.hpp>
#include <spargo/report.hpp>
#include <spargo/sparse_matrix.hpp>

#include <algorithm>

namespace spargo {

namespace detail {
struct FactoredBatch;
}

/// As in Options, for each system of a batch.
struct BatchOptions {
  Method method = Method::automatic;     ///< Or direct, cg or bicgstab.
  Precond precond = Precond::automatic;  ///< Or jacobi or ilu0.
  std::optional<double> rtol = std::nullopt;
  double atol = 0;
  std::optional<std::int64_t> max_iters = std::nullopt;
};

/// The outcomes of a batch, with an item in each list for each system.
struct BatchReports {
  std::vector<Reason> reason = {};
  std::vector<std::int32_t> iterations = {};
  std::vector<double> relative_residual = {};  ///< Recomputed for the x that was returned.
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  /// The systems that the shared plan did not suit, and that a Solver took one by one. That is far slower.
  std::int64_t solved_alone = 0;

  bool all_converged() const {
    return std::count(reason.begin(), reason.end(), Reason::converged) == std::ssize(reason);
  }
};

template <Value T>
struct BatchSolution {
  DenseMatrix<T> x;  ///< A row for each system. It is finite whatever happens.
  BatchReports reports;
};

/// Solves many small systems that share a pattern. `values` and b have a row for each system, and are read
/// fastest in row-major order. A row of `values` is as for SparseMatrix::set_values. Many threads may solve
/// at once.
template <Value T>
class BatchSolver {
 public:
  /// The matrix gives the pattern. Its values matter only where its diagonal has a zero: they then choose the
  /// pivots.
  explicit BatchSolver(const SparseMatrix<T>& matrix, const BatchOptions& options = {});

  /// Factors each system, or builds its preconditioner, and keeps those. Copies of the solver keep the old
  /// ones.
  void update(const DenseBlock<T>& values);
  /// With the values of the latest update. A system that is singular, or holds NaN or Inf, fails alone.
  BatchSolution<T> solve(const DenseBlock<T>& b, Mode mode = Mode::plain) const;
  /// Both at once, in less time and memory. It keeps nothing.
  BatchSolution<T> solve_with(const DenseBlock<T>& values, const DenseBlock<T>& b,
                              Mode mode = Mode::plain) const;

 private:
  std::shared_ptr<const detail::FactoredBatch> inner_;
};

/// For one batch. In a loop, keep a BatchSolver, which analyses the pattern once.
template <Value T>
BatchSolution<T> solve_batch(const SparseMatrix<T>& matrix, const std::type_identity_t<DenseBlock<T>>& values,
                             const std::type_identity_t<DenseBlock<T>>& b, const BatchOptions& options = {}) {
  return BatchSolver<T>(matrix, options).solve_with(values, b);
}

}  // namespace spargo
