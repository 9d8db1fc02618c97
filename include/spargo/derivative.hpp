#pragma once

// Derivatives of the solution of A x = b. They come from the equation, A dx = db − dA x, with the set-up that
// exists, and not from the iterations.

#include <spargo/dual_matrix.hpp>
#include <spargo/solver.hpp>
#include <spargo/triangular.hpp>

namespace spargo {
namespace detail {
struct PullbackState;
}

struct DualReport {
  Report value;
  std::vector<Report> tangents;

  /// Whether all did.
  bool converged() const;
};

/// Forward mode. The solver must have been set up or updated with A.value(). A plain matrix or vector serves
/// as a constant A or b. x is the first guess, or empty, and then the answer.
template <Value T>
DualReport solve(const Solver<T>& solver, const std::type_identity_t<DualSparseMatrix<T>>& A,
                 const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x);
/// For a constant matrix or operator.
template <Value T>
DualReport solve(const Solver<T>& solver, const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x);

/// The same for a triangle. What the solver ignores of A has no effect. `diagonal` is for a solver that was
/// given one apart; left empty, that is a constant.
template <Value T>
void solve(const TriangularSolver<T>& solver, const std::type_identity_t<DualSparseMatrix<T>>& A,
           const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x,
           const DualVector<T>& diagonal = {});

/// The derivatives of a real loss. For a complex number that is ∂/∂re + i ∂/∂im.
template <Value T>
struct Gradient {
  Vector<T> b;         ///< λ, from Aᴴ λ = ∂loss/∂x.
  Vector<T> values;    ///< −λᵢ conj(xⱼ) for each entry that the pattern was given, in that order.
  Vector<T> diagonal;  ///< Only for a triangle whose diagonal was given apart.
  Report report;       ///< Of the solve for λ. That with a triangle is exact, and counts as converged.
};

/// Reverse mode for one solve. It keeps the solver's present set-up and a copy of the solution x, so later
/// updates and solves do not disturb it.
template <Value T>
class Pullback {
 public:
  /// `pattern` is that of the solver's matrix.
  Pullback(const Solver<T>& solver, const Pattern& pattern, const Vector<T>& x);
  Pullback(const TriangularSolver<T>& solver, const Pattern& pattern, const Vector<T>& x);

  /// From ∂loss/∂x, by one solve.
  Gradient<T> gradient(const Vector<T>& of_x) const;
  /// For many losses, from a column for each. Their solves go together.
  std::vector<Gradient<T>> gradients(const DenseMatrix<T>& of_x) const;

 private:
  std::shared_ptr<const detail::PullbackState> inner_;
};

}  // namespace spargo
