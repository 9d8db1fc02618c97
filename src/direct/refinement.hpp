#pragma once

// Iterative refinement, judged row by row. A small ‖b − Ax‖ is not enough, since a few large rows, such as
// those of penalty boundary conditions, hide the rest.

#include "direct/host_matrix.hpp"

#include <functional>

namespace spargo::detail {

/// Sets x to about A⁻¹ b. They may be the same.
template <class W>
using RoughSolve = std::function<void(ColumnSpan<const W> b, ColumnSpan<W> x)>;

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
};

/// Solves for the columns, and refines each while that helps.
template <class W>
std::vector<Refined> solve_and_refine(const HostMatrix<W>& matrix, const RoughSolve<W>& solve,
                                      const RefinementGoal& goal, ColumnSpan<const W> b, ColumnSpan<W> x);

}  // namespace spargo::detail
