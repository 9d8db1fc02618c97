/* A PETSc program that knows nothing of spargo. It solves for a lattice of springs with three unknowns at a
 * node, or with -scalar for convection and diffusion, and prints what came of each solve. */
#include <petscksp.h>

enum { side = 12, length = 3 * side, nodes = length * side * side };

static void place_of(PetscInt node, PetscReal at[3]) {
  const PetscInt cell[3] = {node / (side * side), node / side % side, node % side};
  for (int axis = 0; axis < 3; ++axis) at[axis] = cell[axis];
}

/* A node's rows, with a spring to each of its 26 neighbours. Those at one end are also tied to a wall. */
static PetscErrorCode add_node(Mat A, PetscInt node, PetscInt unknowns, PetscBool is_free) {
  PetscReal at[3];
  place_of(node, at);
  for (int neighbour = 0; neighbour < 27; ++neighbour) {
    const int step[3] = {neighbour / 9 - 1, neighbour / 3 % 3 - 1, neighbour % 3 - 1};
    const PetscReal i = at[0] + step[0], j = at[1] + step[1], k = at[2] + step[2];
    if (neighbour == 13 || i >= length || j < 0 || j >= side || k < 0 || k >= side || (i < 0 && is_free))
      continue;
    const PetscInt other = (PetscInt)((i * side + j) * side + k);
    PetscScalar own[9], coupling[9];
    for (int entry = 0; entry < unknowns * unknowns; ++entry) {
      own[entry] = unknowns == 1 ? 1 + (is_free ? 0 : 0.5 * step[1]) : step[entry / 3] * step[entry % 3];
      coupling[entry] = -own[entry];
    }
    PetscCall(MatSetValuesBlocked(A, 1, &node, 1, &node, own, ADD_VALUES));
    if (i >= 0) PetscCall(MatSetValuesBlocked(A, 1, &node, 1, &other, coupling, ADD_VALUES));
  }
  return 0;
}

static PetscErrorCode assemble(PetscInt unknowns, PetscBool is_free, Mat* A) {
  PetscInt first, end;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, nodes * unknowns, nodes * unknowns));
  PetscCall(MatSetBlockSize(*A, unknowns));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, 81, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 81, NULL, 81, NULL));
  PetscCall(MatSeqSBAIJSetPreallocation(*A, unknowns, 27, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt node = first / unknowns; node < end / unknowns; ++node)
    PetscCall(add_node(*A, node, unknowns, is_free));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  return 0;
}

static PetscErrorCode give_geometry(KSP ksp, Mat A, PetscBool as_coordinates) {
  Vec coordinates;
  PetscScalar* values;
  PetscInt first, end;
  PetscCall(MatCreateVecs(A, &coordinates, NULL));
  PetscCall(VecGetOwnershipRange(coordinates, &first, &end));
  PetscCall(VecGetArray(coordinates, &values));
  for (PetscInt row = first; row < end; row += 3) place_of(row / 3, values + row - first);
  if (as_coordinates) {
    PC pc;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetCoordinates(pc, 3, (end - first) / 3, values));
  }
  PetscCall(VecRestoreArray(coordinates, &values));
  if (!as_coordinates) {
    MatNullSpace modes;
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
    PetscCall(MatSetNearNullSpace(A, modes));
    PetscCall(MatNullSpaceDestroy(&modes));
  }
  return VecDestroy(&coordinates);
}

static PetscErrorCode report(const char* name, KSP ksp, PetscReal residual) {
  PetscInt iterations;
  const char* reason;
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReasonString(ksp, &reason));
  return PetscPrintf(PETSC_COMM_WORLD, "result %s %s %d %e\n", name, reason, (int)iterations,
                     (double)residual);
}

static PetscErrorCode solve(const char* name, KSP ksp, Mat A, Vec b, PetscBool is_transposed) {
  Vec x, r;
  PetscReal of_r, of_b;
  PetscCall(MatCreateVecs(A, &x, &r));
  PetscCall(is_transposed ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
  PetscCall(is_transposed ? MatMultTranspose(A, x, r) : MatMult(A, x, r));
  PetscCall(VecAXPY(r, -1, b));
  PetscCall(VecNorm(r, NORM_2, &of_r));
  PetscCall(VecNorm(b, NORM_2, &of_b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&r));
  return report(name, ksp, of_r / of_b);
}

static PetscErrorCode solve_columns(KSP ksp, Mat A) {
  Mat B, X, R;
  PetscInt rows;
  PetscReal of_r, of_b;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, 4, NULL, &B));
  PetscCall(MatSetRandom(B, NULL));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  PetscCall(KSPMatSolve(ksp, B, X));
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &R));
  PetscCall(MatAXPY(R, -1, B, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(R, NORM_FROBENIUS, &of_r));
  PetscCall(MatNorm(B, NORM_FROBENIUS, &of_b));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&X));
  PetscCall(MatDestroy(&R));
  return report("columns", ksp, of_r / of_b);
}

static PetscErrorCode set_corner(Mat A, PetscScalar value) {
  PetscCall(MatSetValue(A, 0, 0, value, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscBool has(const char* flag) {
  PetscBool found = PETSC_FALSE;
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsHasName(NULL, NULL, flag, &found));
  return found;
}

int main(int argc, char** argv) {
  Mat A;
  Vec b;
  KSP ksp;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(assemble(has("-scalar") ? 1 : 3, has("-free"), &A));
  PetscCall(MatCreateVecs(A, NULL, &b));
  PetscCall(VecSetRandom(b, NULL));
  if (has("-constant")) {
    MatNullSpace constant;
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
    PetscCall(MatSetNullSpace(A, constant));
    PetscCall(MatNullSpaceRemove(constant, b));
    PetscCall(MatNullSpaceDestroy(&constant));
  }
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  if (has("-coordinates") || has("-modes")) PetscCall(give_geometry(ksp, A, has("-coordinates")));

  PetscCall(solve("first", ksp, A, b, PETSC_FALSE));
  if (has("-more")) {
    PetscCall(solve("transposed", ksp, A, b, PETSC_TRUE));
    PetscCall(solve_columns(ksp, A));
    PetscCall(MatShift(A, 3));
    PetscCall(solve("shifted", ksp, A, b, PETSC_FALSE));
    PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatSetValue(A, 0, nodes - 1, 1, ADD_VALUES));
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    PetscCall(solve("widened", ksp, A, b, PETSC_FALSE));
  }
  if (has("-shift")) {
    PetscCall(MatShift(A, 3));
    PetscCall(solve("shifted", ksp, A, b, PETSC_FALSE));
    PetscCall(MatSetNullSpace(A, NULL));
    PetscCall(MatShift(A, 3));
    PetscCall(solve("regular", ksp, A, b, PETSC_FALSE));
  }
  if (has("-spoil")) {
    PetscCall(set_corner(A, NAN));
    PetscCall(solve("spoiled", ksp, A, b, PETSC_FALSE));
    PetscCall(set_corner(A, 100));
    PetscCall(solve("mended", ksp, A, b, PETSC_FALSE));
  }
  if (has("-then_amg")) {
    PetscCall(PetscOptionsSetValue(NULL, "-pc_spargo_precond", "amg"));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(solve("again", ksp, A, b, PETSC_FALSE));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
