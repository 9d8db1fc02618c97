#pragma once

#include "krylov/krylov.hpp"

namespace spargo::detail {

/// For a method whose iterates depend on the residual's norm: with row weights W, the system W A,
/// preconditioned by M W⁻¹. Without them it is unchanged.
MethodInput with_weighted_rows(MethodInput input);

/// In every mode, the operator's result times the factors.
OperatorPtr with_scaled_result(OperatorPtr op, Array factors);

}  // namespace spargo::detail
