#pragma once

#include "vector/linear_operator.hpp"

namespace spargo::detail {

/// The product of two operators that have formulas.
OperatorPtr composed(OperatorPtr left, OperatorPtr right);

}  // namespace spargo::detail
