#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

struct StrengthGraph {
  StructurePtr strong;     ///< The strong connections, with the diagonal.
  Buffer<float> strength;  ///< For each nonzero of the matrix; 0 for a weak connection.
  Buffer<std::uint8_t> is_strong;
};

/// For a matrix whose magnitudes are symmetric, and the magnitudes of its diagonal. `fetch_other_ranks` may
/// fill in, for each row that another rank holds, the strength of its strongest connection.
StrengthGraph strong_connections(const Matrix& matrix, const Term& diagonal, double threshold,
                                 const std::function<void(const Array&)>& fetch_other_ranks = nullptr);

}  // namespace spargo::detail
