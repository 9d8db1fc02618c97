#pragma once

#include "core/process.hpp"
#include "graph/graph.hpp"

#include <memory>

namespace spargo::detail {

/// A fill-reducing ordering, with what it predicts while all pivots stay on the diagonal.
struct FillOrdering {
  std::vector<index_t> order;
  double nonzeros = 0;         ///< Of one triangular factor.
  double multiplications = 0;  ///< For the Cholesky factor. LU takes twice as many.
};

/// The orderings of one pattern. Each matching of its columns has its own, and the latest two are kept.
class FillOrderings {
 public:
  /// For the pattern with its columns moved so that row i has column_of_row[i] on the diagonal.
  std::shared_ptr<const FillOrdering> of(const GraphView& pattern,
                                         const std::vector<index_t>& column_of_row) const;

 private:
  struct Known {
    std::vector<index_t> column_of_row;
    std::shared_ptr<const FillOrdering> ordering;
  };

  mutable Mutex mutex_;
  mutable std::vector<Known> known_;
};

}  // namespace spargo::detail
