#pragma once

#include "graph/independent_set.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

struct StrengthGraph {
  StructurePtr strong;     ///< The strong connections, with the diagonal.
  Buffer<float> strength;  ///< For each nonzero of the matrix; 0 for a weak connection.
  Buffer<std::uint8_t> is_strong;
};

/// For a matrix whose magnitudes are symmetric, and the magnitudes of its diagonal.
StrengthGraph strong_connections(const Matrix& matrix, const Term& diagonal, double threshold,
                                 const GhostVertices& ghosts = {});

}  // namespace spargo::detail
