#pragma once

#include "graph/fill_ordering.hpp"

namespace spargo::detail {

/// A block triangular form, with the rows of each block in a fill-reducing order.
struct BlockOrder {
  HostVector<index_t> row_at;
  HostVector<index_t> column_at;       ///< The pivot that is preferred.
  HostVector<index_t> first_of_block;  ///< With the end of the last.
  Ordering ordering = Ordering::automatic;
  double predicted_entries = 0, predicted_multiplications = 0;
};

/// Of the entries off the diagonal in a sample of the rows, the share whose mirror image is stored too.
double mirrored_share(const GraphView& pattern);

/// For a pattern with some rows, whose diagonal is whole after the request's matching. Null where the factors
/// would be dense enough for fronts to be faster. `mirrored` is the share above.
std::shared_ptr<const BlockOrder> block_order_if_sparse(const GraphView& pattern,
                                                        const FillOrderings& orderings,
                                                        const OrderingRequest& request, double mirrored,
                                                        const std::function<void()>& heartbeat);

}  // namespace spargo::detail
