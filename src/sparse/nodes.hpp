#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// How many consecutive rows belong to one mesh node, as the pattern or the values of an elasticity matrix
/// show; 1 where they show nothing.
int unknowns_per_node(const Matrix& matrix, bool hermitian);

}  // namespace spargo::detail
