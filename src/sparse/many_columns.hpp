#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// y = alpha A x + beta y, with one read of A, for blocks of the right shapes that do not overlap.
void multiply_many(std::complex<double> alpha, const MatrixPtr& matrix, const Block& x,
                   std::complex<double> beta, const Block& y);

}  // namespace spargo::detail
