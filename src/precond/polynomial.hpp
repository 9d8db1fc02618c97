#pragma once

// Polynomial iterations on a system that is scaled by a diagonal, with one pass for each product.

#include "sparse/matrix.hpp"

#include <vector>

namespace spargo::detail {

/// x + momentum (x − the x before) + weight D⁻¹ (b − A x).
struct PolynomialStep {
  double momentum, weight;
};
using Polynomial = std::vector<PolynomialStep>;

/// Least on the eigenvalues from `lowest` to `highest` (Saad, 2003, section 12.3).
Polynomial chebyshev_steps(int steps, double lowest, double highest);

/// Where an iteration stands, and room for as much again.
struct SmootherState {
  Array now, spare;
  bool is_zero = true;  ///< Then `now` is not read.

  void move_to(Program& program, const Term& next) {
    program.assign(spare, next);
    std::swap(now, spare);
    is_zero = false;
  }
};

/// Takes all steps but the last, and gives that one as a formula. `inverse` is D⁻¹.
Term iterated(Program& program, const Polynomial& steps, const LinearOperator& matrix, const Array& inverse,
              Mode mode, const Array& b, SmootherState& x);

/// An estimate from below of the spectral radius of D⁻¹A, after that many products.
double highest_eigenvalue(const LinearOperator& matrix, const Array& inverse, int products);

}  // namespace spargo::detail
