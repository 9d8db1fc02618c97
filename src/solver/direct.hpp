#pragma once

#include "precond/precond.hpp"

namespace spargo::detail {

/// The inverse by a complete factorisation on the host, in double precision. It fails as `too_large` where
/// that is predicted to take over `most_work` multiplications, and throws OutOfMemory where it would not fit.
Preconditioner direct(const Matrix& matrix, bool hermitian, double most_work, const Analyses& kept);

/// That prediction, for the factorisation that it would try first.
double direct_work(const Matrix& matrix);

}  // namespace spargo::detail
