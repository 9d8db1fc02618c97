#pragma once

#include <spargo/factor_options.hpp>

#include "core/process.hpp"
#include "graph/elimination_tree.hpp"
#include "graph/graph.hpp"

#include <memory>

namespace spargo::detail {

/// A fill-reducing ordering, as the elimination tree of the rows. It holds while all pivots stay on the
/// diagonal.
struct FillOrdering : EliminationTree {
  Ordering method = Ordering::automatic;  ///< The one that was taken.
  bool has_symmetric_pattern = false;     ///< If not, it is the ordering of A + Aᵀ.
};

/// How to order a square pattern.
struct OrderingRequest {
  Ordering method = Ordering::automatic;
  /// For `natural`: the rows in the caller's own order, if that is not ascending.
  std::vector<index_t> given_order = {};
  /// A matching that brings column_of_row[i] to the diagonal of row i, or empty for none.
  std::vector<index_t> column_of_row = {};
  /// For `automatic`: a long chain of fronts costs more than some fill does, as on a GPU.
  bool wants_short_tree = false;

  bool operator==(const OrderingRequest&) const = default;
};

/// The heartbeat is as for a TaskTeam.
FillOrdering find_fill_ordering(const GraphView& pattern, const OrderingRequest& request,
                                const std::function<void()>& heartbeat);

/// The latest two orderings of one pattern.
class FillOrderings {
 public:
  std::shared_ptr<const FillOrdering> of(const GraphView& pattern, const OrderingRequest& request,
                                         const std::function<void()>& heartbeat = nullptr) const;

 private:
  struct Known {
    OrderingRequest request;
    std::shared_ptr<const FillOrdering> ordering;
  };

  mutable Mutex mutex_;
  mutable std::vector<Known> known_;
};

}  // namespace spargo::detail
