#pragma once

// Iterative refinement, judged row by row. A small ‖b − Ax‖ is not enough, since a few large rows, such as
// those of penalty boundary conditions, hide the rest.

#include "sparse/matrix.hpp"

#include <functional>

namespace spargo::detail {

/// Sets x to about A⁻¹ b. They may be the same.
using RoughSolve = std::function<void(const Block& b, const Block& x)>;

struct RefinementGoal {
  /// The epsilon of the type that the caller gets. Residuals are always in double precision.
  double epsilon;
  /// The factors have zero pivots, which leave the rounding of a consistent b in their rows.
  bool is_singular = false;
  /// The factors may have taken rounding error for a pivot, so a correction must show that x has settled.
  bool doubts_pivots = false;
};

enum class Accuracy {
  none,
  normwise,       ///< Each row's residual is near the rounding of ‖row‖₁ max|x| + |b|.
  componentwise,  ///< And of (|A| |x| + |b|), so that tiny entries of x are right too (Oettli and Prager,
                  ///< 1964).
};

struct Refined {
  Accuracy accuracy = Accuracy::none;
  double relative_residual = HUGE_VAL;  ///< In the largest entry, with each row divided by its 1-norm.
  double first_error = 0;               ///< The normwise backward error before any refinement.
};

/// Solves for the columns, and refines each while that helps. The matrix is in double precision. The blocks
/// are column-major, with its type and on its device.
std::vector<Refined> solve_and_refine(const Matrix& matrix, const RoughSolve& solve,
                                      const RefinementGoal& goal, const Block& b, const Block& x);

}  // namespace spargo::detail
