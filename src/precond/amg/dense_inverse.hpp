#pragma once

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// What is left of a diagonal entry, over its scale, where the Galerkin products should have given 0.
inline double negligible_share(Type type) { return is_double(type) ? 1e-12 : 5e-7; }

/// A generalised inverse of a matrix that one rank holds, found on the host and sent back as a formula in
/// `type`. A pivot under negligible_share times its `scale` counts as zero.
OperatorPtr dense_inverse(const SparseOperator& matrix, const Array& scale, Type type);

}  // namespace spargo::detail
