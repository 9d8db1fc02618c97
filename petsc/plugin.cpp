#include "plugin.hpp"

/// PETSc calls the function of this name when it loads libspargo_petsc.so.
extern "C" PetscErrorCode PetscDLLibraryRegister_spargo_petsc() {
  using namespace spargo::petsc;
  PetscFunctionBeginUser;
  // Otherwise the first solver type that is registered takes the place of all of PETSc's own.
  PetscCall(MatInitializePackage());
  PetscCall(PCRegister(registered_name, create_preconditioner));
  for (const MatType matrix : {MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ})
    for (const MatFactorType type : {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY})
      PetscCall(MatSolverTypeRegister(registered_name, matrix, type, create_factors));
  PetscFunctionReturn(PetscErrorCode{});
}
