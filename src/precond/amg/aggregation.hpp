#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

struct Aggregates {
  index_t count = 0;
  Buffer<index_t> of_node;  ///< `count` for a node that has no strong ties, and so no aggregate.
  /// The nodes of aggregate k are members[start[k]] up to members[start[k + 1]], ascending.
  Buffer<index_t> start, members;
  StructurePtr strong;  ///< The nodes' strong ties, with the diagonal.
};

struct Graph {
  StructurePtr strong;     ///< With the diagonal.
  Buffer<float> strength;  ///< Of all ties.
};

/// `diagonal` is real. `complete` may fill in a number for each node whose row another rank holds.
Graph strong_ties(const Matrix& ties, const Term& diagonal, double share,
                  const std::function<void(const Array&)>& complete = nullptr);

/// For a matrix that stores its diagonal, and whose nodes are `block` rows each. `share` decides what is
/// strong.
Aggregates aggregate(const MatrixPtr& matrix, const Array& diagonal, int block, bool hermitian, double share);

}  // namespace spargo::detail
