#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// What one pass over a square matrix shows.
struct RowFacts {
  offset_t zero_diagonals = 0;
  offset_t first_empty = -1;  ///< A row with nothing but zeros.
  /// No zero on the diagonal, and in 9 rows of 10 the other entries add up to at most 0.97 of it.
  bool dominant = false;
};

RowFacts row_facts(const Stored& matrix);

/// The mean of each row's sum over its diagonal, which is not zero. A row counts for at most 1/4, so that
/// fixed unknowns weigh as a boundary does. For diffusion on a grid it is about 1 / the points along a side.
double mean_row_sum(const Stored& matrix);

/// The size of the rounding error in a residual for this x: no solver can be asked for less.
double rounding_in_product(const Stored& matrix, Mode mode, const Array& x);

}  // namespace spargo::detail
