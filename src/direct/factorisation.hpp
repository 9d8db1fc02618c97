#pragma once

#include <spargo/report.hpp>

#include "sparse/matrix.hpp"

namespace spargo::detail {

struct Factorisation {
  OperatorPtr inverse;                  ///< Null after a failure.
  std::string note;                     ///< For a Report: what was done, or the cause of the failure.
  Reason failure = Reason::zero_pivot;  ///< Or `too_large`.
};

/// Cholesky or LU on the host, in double precision. It fails as `too_large` where that is predicted to take
/// over `most_multiplications`, and throws OutOfMemory where the factors would not fit.
Factorisation factorise(const Matrix& matrix, bool is_hermitian, double most_multiplications);

/// That prediction, for the factorisation that it would try first.
double predicted_multiplications(const Matrix& matrix);

}  // namespace spargo::detail
