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
};

RowFacts row_facts(const SparseOperator& matrix);

/// The mean of each row's sum over its diagonal, which is not zero. A row counts for at most 1/4, and one
/// with a single entry not at all. For diffusion on a grid it is about 1 / the points along a side.
double mean_row_sum(const SparseOperator& matrix);

}  // namespace spargo::detail
