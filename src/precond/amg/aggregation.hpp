#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

struct Aggregates {
  index_t count = 0;
  Buffer<index_t> of_node;  ///< `count` for a node that has no strong connection, and so no aggregate.
  /// The nodes of aggregate k are members[start[k]] up to members[start[k + 1]], ascending.
  Buffer<index_t> start = {}, members = {};
  StructurePtr strong = nullptr;        ///< The nodes' strong connections, with the diagonal.
  Buffer<std::uint8_t> is_strong = {};  ///< The same as a flag for each connection.
};

/// For a matrix that stores its diagonal, and whose nodes are `node_size` rows each.
Aggregates aggregate(const MatrixPtr& matrix, const Array& diagonal, int node_size, bool hermitian,
                     double strength_threshold);

// Two of its steps.

/// Each node joins the aggregate number[seed_of[node]]. One whose seed is -1 joins that of its neighbours
/// with which it has the most `strength`, or else the last `number`.
Buffer<index_t> join_aggregates(const Structure& connections, const Buffer<float>& strength,
                                const Buffer<index_t>& seed_of, const Buffer<offset_t>& number);
Aggregates with_members(index_t count, const Buffer<index_t>& of_node);

}  // namespace spargo::detail
