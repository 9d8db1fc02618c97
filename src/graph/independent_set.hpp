#pragma once

#include "device/array.hpp"

namespace spargo::detail {

/// A maximal distance-2 independent set: no path of one or two edges joins two of its members, and every
/// other vertex that has an edge is that near to one.
struct IndependentSet {
  /// 1 or 0 for each vertex, and a 0 after the last, so that a prefix sum numbers the members.
  Buffer<offset_t> is_member;
  /// For each vertex, the member that is itself or its neighbour; or -1.
  Buffer<index_t> adjacent_member;
};

/// For a rank's part of a distributed graph, whose own vertices follow `below` ghosts. Ghosts have no edges.
struct GhostVertices {
  SplitPtr split = nullptr;
  offset_t below = 0;
  /// Gives the ghosts' entries the values that their own ranks have.
  std::function<void(const Array&)> refresh = [](const Array&) {};
};

/// For a symmetric graph in CSR form on any device, with a loop at each vertex.
IndependentSet distance2_independent_set(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour,
                                         const GhostVertices& ghosts = {});

}  // namespace spargo::detail
