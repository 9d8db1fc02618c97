#pragma once

#include "ranks/redistribution.hpp"

namespace spargo::detail {

struct RepartitionRules {
  bool is_forced = false;
  /// Whether rows may change their order although they stay on their ranks, and may be stored in blocks.
  bool is_order_free = false;
  int node_size = 0;                 ///< 0 where the matrix is to show it.
  std::function<List()> rows_apart;  ///< As for node_runs. It is called on all ranks or on none.
};

/// A split and an order in which neighbours lie together. Null where the given ones are good enough. It is
/// collective, and the same matrix on the same split gives the same result.
std::shared_ptr<const Relocation> repartitioned(const SplitMatrix& matrix, const RepartitionRules& rules);

/// The share of the entries that lie in the columns of other ranks.
double share_in_halos(const SplitStructure& structure);

}  // namespace spargo::detail
