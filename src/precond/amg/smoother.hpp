#pragma once

#include "precond/polynomial.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

class FsaiPattern;

/// A polynomial in `relaxation` times the matrix. The relaxation has a formula.
struct LevelSmoother {
  OperatorPtr relaxation;
  Polynomial steps;
};

/// A level's matrix as the set-up has it, and as the cycle does.
struct SmoothedMatrix {
  const SparseOperator& exact;
  const LinearOperator& in_cycle;
  Array inverse_diagonal;  ///< In the set-up's type. It is 0 for a row that is to be left alone.
  Array ratios;            ///< As off_diagonal_ratios.
};

/// An estimate of the spectral radius of D⁻¹A.
double jacobi_radius(const SmoothedMatrix& level);

// These three converge on any definite matrix, however poor the estimate.
LevelSmoother chebyshev_smoother(const SmoothedMatrix& level, int steps, double radius);
LevelSmoother l1_jacobi_smoother(const SmoothedMatrix& level, int steps);
/// ℓ1-Jacobi in pairs of steps that also damp eigenvalues near the imaginary axis, as convection has them.
LevelSmoother convection_smoother(const SmoothedMatrix& level, int steps);
/// For a definite matrix.
LevelSmoother fsai_smoother(const SmoothedMatrix& level, int steps, const FsaiPattern& pattern);

}  // namespace spargo::detail
