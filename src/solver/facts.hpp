#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// What one pass over a square matrix shows.
struct RowFacts {
  offset_t zero_diagonals = 0;
  offset_t first_empty = -1;  ///< A row with nothing but zeros.
  /// No zero on the diagonal, and in 9 of 10 rows that have other entries, those add up to at most 0.97 of
  /// it.
  bool dominant = false;
  bool weakly_dominant = false;  ///< The same with all of it, as after upwinding.
};

RowFacts row_facts(const SparseOperator& matrix);

/// What the product with a constant shows.
struct RowSums {
  /// The mean of each row's sum over its diagonal. A row counts for at most 1/4, and one with a single entry
  /// not at all. For diffusion on a grid it is about 1 / the points along a side.
  double mean = 0.25;
  /// The sum of all entries over that of the diagonal: the Rayleigh quotient of a constant. It is negative
  /// only for an indefinite matrix, as with waves.
  double energy = 1;
};

/// For a matrix with no zero on its diagonal.
RowSums survey_row_sums(const SparseOperator& matrix);

}  // namespace spargo::detail
