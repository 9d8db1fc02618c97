#pragma once

// The recurrences of a selected inverse can magnify the factors' errors far more than a solve does, and
// cannot be refined. So the result is checked. `inverse` has entry (j, i) of A⁻¹ for each entry (i, j) of the
// matrix.

#include "direct/refinement.hpp"

namespace spargo::detail {

/// How far the diagonal of A A⁻¹ is from 1, beside the size of its terms, in the worst row.
double error_on_diagonal(const Matrix& matrix, const Array& inverse);
/// How far a few columns are from those that `solve` gives, beside their largest entries.
double error_in_sample(const Structure& pattern, const Array& inverse, const RoughSolve& solve);

}  // namespace spargo::detail
