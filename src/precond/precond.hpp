#pragma once

#include "sparse/matrix.hpp"

#include <string>

namespace spargo::detail {

/// A preconditioner, or why the matrix does not have this one.
struct Preconditioner {
  OperatorPtr op;
  std::string failure = {};
};

Preconditioner identity(const LinearOperator& matrix);
Preconditioner jacobi(const Matrix& matrix);

}  // namespace spargo::detail
