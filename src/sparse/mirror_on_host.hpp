#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// Matrix::compare_with for a square matrix on the host, with scales, and with no search for any entry.
Match match_on_host(const Matrix& matrix, Mode mode, double tolerance, const Array& scales);

}  // namespace spargo::detail
