#pragma once

#include "graph/graph.hpp"

namespace spargo::detail {

/// The pattern of ILU(k), for k = `levels` and a pattern that has its whole diagonal (Saad, 2003, section
/// 10.3.3). Throws OutOfMemory as soon as the factors would not fit on the host.
Graph with_fill(const GraphView& pattern, int levels);

}  // namespace spargo::detail
