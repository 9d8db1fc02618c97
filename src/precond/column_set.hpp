#pragma once

#include <spargo/options.hpp>

#include "sparse/matrix.hpp"
#include "vector/linear_operator.hpp"

namespace spargo::detail {

/// An option's columns as a column-major copy with the operator's queue and type. Throws unless they have
/// that many rows, and are finite. `name` is for the message.
Block checked_column_set(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
                         std::string_view name);

/// The option's matrix on that operator's queue and in its type. Throws where it is complex for a real one,
/// or not finite.
MatrixPtr checked_matrix(const AnyMatrix& option, const LinearOperator& like, std::string_view name);

}  // namespace spargo::detail
