#pragma once

#include <spargo/options.hpp>

#include "sparse/matrix.hpp"
#include "vector/linear_operator.hpp"

namespace spargo::detail {

/// An option's columns as a column-major copy with the operator's queue and type. Throws unless they have
/// that many rows, and are finite. `name` is for the message. Where the extent's split has an origin, they
/// come in that one and are moved.
Block checked_column_set(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
                         std::string_view name);

/// The extent in which the caller has those entries.
Extent given_extent(const Extent& extent);

/// The option's matrix on that operator's queue and in its type. Throws where it is complex for a real one,
/// or not finite.
MatrixPtr checked_matrix(const AnyMatrix& option, const LinearOperator& like, std::string_view name);

/// The same across ranks, where each gives its own of those rows, or all of them. Its columns are global.
MatrixPtr own_rows_of(const AnyMatrix& option, const LinearOperator& like, const SplitPtr& rows,
                      std::string_view name);

}  // namespace spargo::detail
