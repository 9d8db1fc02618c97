#pragma once

#include "graph/equilibration.hpp"

namespace spargo::detail {

struct Matching {
  std::vector<index_t> column_of_row;  ///< A permutation.
  /// The first row that had to take a zero, which shows that the matrix is singular; or -1.
  index_t unmatched_row = -1;
};

/// The permutation of the columns that gives the diagonal with the largest product, as in MC64 (Duff and
/// Koster, 2001). The weights are the logarithms of the entries' magnitudes. It changes the scaling so that
/// the matched entries become 1, and no other is larger.
Matching maximum_weight_matching(const GraphView& pattern, std::span<const double> weights, Scaling& scaling);

}  // namespace spargo::detail
