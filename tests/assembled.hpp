#pragma once

// Systems as a finite-element code leaves them.

#include "support.hpp"

namespace spargo::test {

/// Heat conduction on linear triangles, with no boundary condition yet. The mesh of a square is jittered and
/// numbered at random, and an entry and its mirror image differ by rounding.
struct Conduction {
  Triplets stiffness;
  std::vector<bool> on_edge;
  Values field;  ///< A smooth one, to serve as the solution.
};

/// A disc in the middle conducts `contrast` times as well as the rest.
Conduction conduction(int side, double coefficient = 1, double contrast = 1);

/// Their columns stay in place.
Triplets with_identity_rows(const Conduction& problem);
Triplets with_penalty(const Conduction& problem, double penalty);
/// Without the rows and columns of the edge.
Triplets interior_of(const Conduction& problem);

/// With one more row and column, which are full, at the front or the back. It stays definite.
Triplets bordered(const Triplets& matrix, bool in_front);

/// ‖D⁻¹(b − Ax)‖ / ‖D⁻¹b‖, where D has the largest magnitude of each row of the matrix in that mode.
double scaled_residual(const Triplets& matrix, const Values& b, const Values& x, Mode mode = Mode::plain);

}  // namespace spargo::test
