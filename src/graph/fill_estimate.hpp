#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// Roughly the multiplications of a Cholesky factorisation, in the time of a few products. Each level of a
/// breadth-first search is a separator, and nested dissection costs about the cube of the widest. It is
/// far too high for a tree, and good to a factor of ten for a mesh.
double estimated_multiplications(const GraphView& pattern);

}  // namespace spargo::detail
