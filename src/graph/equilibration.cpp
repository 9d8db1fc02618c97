#include "graph/equilibration.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {

Scaling equilibrate(const GraphView& pattern, std::span<const double> weights) {
  constexpr int sweeps = 6;
  const index_t rows = pattern.vertices();
  Scaling scaling{std::vector<double>(rows), std::vector<double>(rows)};
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    Scaling largest{std::vector(rows, -HUGE_VAL), std::vector(rows, -HUGE_VAL)};
    for (index_t i = 0; i < rows; ++i) {
      for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
        const index_t j = pattern.target[k];
        const double scaled = weights[k] + (scaling.row[i] + scaling.column[j]);
        largest.row[i] = std::max(largest.row[i], scaled);
        largest.column[j] = std::max(largest.column[j], scaled);
      }
    }
    // Each row and each column is divided by the root of its largest entry, unless it has only zeros.
    for (index_t i = 0; i < rows; ++i) {
      if (largest.row[i] > -HUGE_VAL) scaling.row[i] -= largest.row[i] / 2;
      if (largest.column[i] > -HUGE_VAL) scaling.column[i] -= largest.column[i] / 2;
    }
  }
  return scaling;
}

}  // namespace spargo::detail
