#pragma once

#include "sparse/layout.hpp"

namespace spargo::detail {

/// The product with a panel on a device that compiles. `values` are those that the long rows need.
BoundLeaf bind_panel_product(const Packed& packed, offset_t rows, const Array& values, const LeafSite& site);

/// For a kernel around a layout's row function, with `columns` for each thread. See many_columns.kernel.
std::string row_function_defines(const BoundLeaf& leaf, int columns, int alignment, bool reads_whole_rows);

}  // namespace spargo::detail
