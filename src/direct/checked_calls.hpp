#pragma once

// Factorization's calls for any value type, with the checks of their arguments.

#include "direct/factorisation.hpp"

namespace spargo::detail {

FactorisationPtr checked_factorise(const MatrixPtr& matrix, const DirectOptions& options);
FactorisationPtr refactored(const Factorisation& old, const MatrixPtr& next);

/// Throws SingularMatrix where refinement fails.
void checked_solve(const Factorisation& factors, Mode mode, Refine refine, const Block& b, const Block& x);
void checked_half_solve(const Factorisation& factors, Triangle triangle, const Block& b, const Block& x);
void check_right_sides(const Matrix& matrix, const Block& b, const Block& x);

}  // namespace spargo::detail
