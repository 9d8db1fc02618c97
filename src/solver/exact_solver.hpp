#pragma once

#include "direct/factorisation.hpp"
#include "solver/setup.hpp"

namespace spargo::detail {

/// Solves as accurately as LU would, entry by entry. It factors, unless iterating looks far cheaper and turns
/// out to be as accurate.
class ExactSolver {
 public:
  /// `columns` is how many there will be in all, and `options` has the caller's `progress`.
  ExactSolver(MatrixPtr matrix, offset_t columns, const Options& options);

  /// Throws SingularMatrix.
  void solve(const Block& b, const Block& x) const;

 private:
  bool solve_by_iterating(const Block& b, const Block& x) const;
  const Factorisation& factors() const;

  MatrixPtr matrix_;
  FactorSettings settings_;
  MatrixPtr wide_;                          ///< In double precision, for the iterations.
  std::shared_ptr<const Setup> iterative_;  ///< Null where it factors at once.
  Lazy<FactorisationPtr> factors_;
};

}  // namespace spargo::detail
