#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// R A P on the host, in one pass that stores no product of two. `known` is null, or the structure that an
/// earlier call gave for the same positions.
MatrixPtr triple_product_on_host(const Matrix& r, const Matrix& a, const Matrix& p,
                                 const StructurePtr& known);

}  // namespace spargo::detail
