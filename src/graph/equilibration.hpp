#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// Logarithms of factors for the rows and the columns of a square matrix.
struct Scaling {
  std::vector<double> row, column;
};

/// Brings the largest entry of each row and column near 1, and keeps symmetry (Ruiz, 2001). The weights are
/// the logarithms of the entries' magnitudes.
Scaling equilibrate(const GraphView& pattern, std::span<const double> weights);

}  // namespace spargo::detail
