#pragma once

// The two preconditioners that others are made of.

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// With the shape of that operator.
OperatorPtr identity_like(const LinearOperator& like);

/// The inverse of a diagonal matrix, as a formula. It overwrites the array, and fails where that has a zero.
Preconditioner inverse_of_diagonal(const Array& diagonal);

/// It has a formula.
OperatorPtr diagonal_operator(const Array& factors);

}  // namespace spargo::detail
