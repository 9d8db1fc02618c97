#pragma once

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// With only the diagonal entry left of each dense row and its column. It may be the matrix itself.
SparseOperatorPtr without_dense_rows(const SparseOperatorPtr& matrix);

}  // namespace spargo::detail
