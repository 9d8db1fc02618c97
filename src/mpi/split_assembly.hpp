#pragma once

#include <spargo/mpi.hpp>

#include "ranks/split_matrix.hpp"
#include "sparse/assembly.hpp"

namespace spargo::detail {

/// What stands behind an mpi::Pattern: a structure, and how each rank's entries map onto it.
struct SplitAssembly {
  SplitStructurePtr structure;
  offset_t given = 0;
  Assembly strip = {};  ///< From the entries that stay, and then those that arrive. It keeps no structure.
  std::optional<Route> route = {};  ///< For the entries of other ranks' rows.
  Array leaving = {};               ///< Their positions, ascending.

  /// From the caller's values, in memory that it may keep.
  SplitMatrixPtr matrix(Array values) const;
  /// The transpose of that step, from the strip's order.
  Array in_given_order(const Array& values) const;
};

/// One that takes values in the order of the strip.
mpi::Pattern pattern_on(const SplitStructurePtr& structure);

}  // namespace spargo::detail
