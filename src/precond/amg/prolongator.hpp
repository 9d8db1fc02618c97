#pragma once

#include "precond/amg/aggregation.hpp"

namespace spargo::detail {

/// What a level must be able to represent, and how large its numbers were before they cancelled.
struct NearNullSpace {
  int node_size = 1;  ///< The rows of a node.
  int modes = 1;      ///< The number of vectors.
  Array vectors;      ///< Row by row.
  Array scale;        ///< For each row, a mean of the finest diagonal's magnitudes.
};

StructurePtr tentative_structure(const Aggregates& aggregates, const NearNullSpace& fine);

struct Tentative {
  MatrixPtr prolongator;  ///< Its columns are orthonormal or zero.
  NearNullSpace coarse;   ///< Which it maps to the fine one.
};

Tentative tentative(const StructurePtr& structure, const Aggregates& aggregates, const NearNullSpace& fine);

/// Its values, each row's from its `row_start`. Those of a row with no aggregate are not set.
std::pair<Array, NearNullSpace> orthonormal_modes(const Buffer<offset_t>& row_start, offset_t entries,
                                                  const Aggregates& aggregates, const NearNullSpace& fine);

/// I − omega D⁻¹ A on the positions of `kept`, with `inverse` as D⁻¹. Entries may only be left out for one
/// mode.
MatrixPtr filtered_smoother(const Matrix& matrix, const Array& inverse, double omega,
                            const StructurePtr& kept, const NearNullSpace& fine);

}  // namespace spargo::detail
