#pragma once

#include <petscpc.h>

namespace spargo::petsc {

inline constexpr const char* registered_name = "spargo";

PetscErrorCode create_preconditioner(PC pc);
PetscErrorCode create_factors(Mat matrix, MatFactorType type, Mat* factors);

}  // namespace spargo::petsc
