#pragma once

#include "sparse/structure.hpp"

#include <span>
#include <vector>

namespace spargo::detail {

/// Logarithms of factors for the rows and the columns.
struct Scaling {
  std::vector<double> row, column;
};

// For a square structure on the host, with the logarithms of its entries' magnitudes.

/// Brings the largest entry of each row and column near 1, and keeps symmetry (Ruiz, 2001).
Scaling equilibrate(const Structure& structure, std::span<const double> sizes);

struct Matching {
  std::vector<index_t> column_of_row;  ///< A permutation.
  index_t failed_row = -1;             ///< The first that had to take a zero: the matrix is singular.
};

/// The diagonal with the largest product (Duff and Koster, 2001). It changes the scaling so that those
/// entries become 1, and no other is larger.
Matching match(const Structure& structure, std::span<const double> sizes, Scaling& scaling);

}  // namespace spargo::detail
