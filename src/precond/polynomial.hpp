#pragma once

// Polynomial iterations on a system that is scaled by a diagonal D, with one pass for each product.

#include "sparse/matrix.hpp"

#include <vector>

namespace spargo::detail {

/// The next iterate is x + momentum (x − the previous x) + weight D⁻¹ (b − A x).
struct PolynomialStep {
  double momentum, weight;
};
using Polynomial = std::vector<PolynomialStep>;

/// The one that is least on the eigenvalues from `lowest` to `highest` (Saad, 2003, section 12.3).
Polynomial chebyshev_steps(int steps, double lowest, double highest);

/// The two latest iterates. The next one takes the memory of the previous one.
struct SmootherState {
  Array current, previous;
  bool is_zero = true;  ///< If so, `current` is not read.

  void advance(Program& program, const Term& next) {
    program.assign(previous, next);
    std::swap(current, previous);
    is_zero = false;
  }
};

/// Takes all steps but the last, and gives that one as a formula. `relaxation` is D⁻¹, and has a formula.
Term iterate_polynomial(Program& program, const Polynomial& steps, const LinearOperator& matrix,
                        const LinearOperator& relaxation, Mode mode, const Array& b, SmootherState& x);

/// An estimate from below of the spectral radius of D⁻¹A, by that many steps of power iteration.
double highest_eigenvalue(const LinearOperator& matrix, const Array& inverse_diagonal, int steps);
/// A closer one for a Hermitian matrix and a definite relaxation, whose diagonal is about `inverse_diagonal`.
double highest_eigenvalue_by_lanczos(const LinearOperator& matrix, const LinearOperator& relaxation,
                                     const Array& inverse_diagonal, int steps);

}  // namespace spargo::detail
