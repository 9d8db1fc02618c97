#pragma once

#include "kernels/dialect.hpp"
#include "sparse/structure.hpp"

namespace spargo::dialect {
#include "sparse/long_rows_piece.kernel"
}  // namespace spargo::dialect

namespace spargo::detail {

/// The columns in order of how often long rows have them. In a power-law graph most entries lie in a few
/// hub columns, each with a cache line to itself; a copy of x in this order has them side by side.
struct HubOrder {
  Buffer<index_t> original;  ///< The column at each place of the order. Unused columns are left out.
  Buffer<index_t> place;     ///< The place of each entry's column. It is set only within the pieces.
};

/// Empty where x is short, where the pieces hold under half of the entries, or where there are no hubs.
HubOrder hub_order(const Structure& structure, const Buffer<dialect::piece_t>& pieces);

}  // namespace spargo::detail
