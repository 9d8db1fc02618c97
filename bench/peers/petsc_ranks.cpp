// spargo-bench-petsc FOLDER/ ROWS JOB REPEATS: one warm, timed turn of PETSc. See ranks.cpp.

#include "turn_files.hpp"
#include "vector_task.hpp"

#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

namespace {

using bench::load, bench::save_result;

void check(PetscErrorCode status) {
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, 1);
}

/// This rank's first row, and its end. The shares are even unless the folder has their bounds.
std::pair<std::int64_t, std::int64_t> own_rows(const std::string& folder, std::int64_t rows) {
  int rank = 0, ranks = 1;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  if (const auto bounds = load<std::int64_t>(folder + "bounds", rank, rank + 2); bounds[1] > 0)
    return {bounds[0], bounds[1]};
  return {rows * rank / ranks, rows * (rank + 1) / ranks};
}

template <class Run>
void print_time(int warm_ups, int repeats, const Run& run) {
  const auto repeat = [&](int times) {
    for (int k = 0; k < times; ++k) check(run());
    MPI_Barrier(PETSC_COMM_WORLD);
    return MPI_Wtime();
  };
  const double start = repeat(warm_ups), end = repeat(repeats);
  PetscPrintf(PETSC_COMM_WORLD, "%.9g\n", (end - start) / repeats);
}

void take_vector_turn(const std::string& folder, std::int64_t rows, bench::Operation operation, int repeats) {
  using bench::factor_a, bench::factor_b, bench::Operation;
  const auto [first, end] = own_rows(folder, rows);
  std::vector<double> entries[3];
  Vec vectors[3] = {};
  for (int k = 0; k < 3; ++k) {
    entries[k] = load<double>(folder + "xyz"[k], first, end);
    check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, static_cast<PetscInt>(end - first),
                                static_cast<PetscInt>(rows), entries[k].data(), &vectors[k]));
  }
  Vec x = vectors[0], y = vectors[1], z = vectors[2];
  double number = 0;
  const auto run = [&] {
    // PETSc would otherwise give a norm from its cache.
    check(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(x)));
    PetscInt at = 0;
    switch (operation) {
      case Operation::copy: return VecCopy(y, x);
      case Operation::scale: return VecScale(x, factor_a);
      case Operation::add: return VecWAXPY(x, 1, y, z);
      case Operation::axpy: return VecAXPY(x, factor_a, y);
      case Operation::axpby: return VecAXPBYPCZ(x, factor_a, factor_b, 0, y, z);
      case Operation::add_axpby: return VecAXPBYPCZ(x, factor_a, factor_b, 1, y, z);
      case Operation::swap: return VecSwap(x, y);
      case Operation::dot: return VecDot(x, y, &number);
      case Operation::sum: return VecSum(x, &number);
      case Operation::norm1: return VecNorm(x, NORM_1, &number);
      case Operation::norm2: return VecNorm(x, NORM_2, &number);
      case Operation::norm_inf: return VecNorm(x, NORM_INFINITY, &number);
      default:
        check(VecMax(x, &at, &number));
        number = at;
        return 0;
    }
  };
  check(run());
  operation >= Operation::dot ? save_result(folder, 0, {number}) : save_result(folder, first, entries[0]);
  print_time(1, repeats, run);
}

/// With the preconditioner that the options name.
PetscErrorCode set_up_and_solve(Mat A, Vec b, Vec x) {
  KSP cg = nullptr;
  check(KSPCreate(PETSC_COMM_WORLD, &cg));
  check(KSPSetOperators(cg, A, A));
  check(KSPSetType(cg, KSPCG));
  check(KSPSetNormType(cg, KSP_NORM_UNPRECONDITIONED));
  check(KSPSetTolerances(cg, 1e-8, 0, PETSC_MAX_REAL, 1000));
  check(KSPSetFromOptions(cg));
  check(KSPSolve(cg, b, x));
  return KSPDestroy(&cg);
}

void give_rigid_body_modes(Mat A, const std::vector<double>& coordinates) {
  Vec places = nullptr;
  MatNullSpace modes = nullptr;
  check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 3, static_cast<PetscInt>(coordinates.size()), PETSC_DECIDE,
                              coordinates.data(), &places));
  check(MatNullSpaceCreateRigidBody(places, &modes));
  check(MatSetNearNullSpace(A, modes));
  check(MatNullSpaceDestroy(&modes));
  check(VecDestroy(&places));
}

void take_turn(const std::string& folder, std::int64_t rows, const char* job, int repeats) {
  const int iterations = std::atoi(job);
  const auto [first, end] = own_rows(folder, rows);
  const auto own = static_cast<PetscInt>(end - first), all = static_cast<PetscInt>(rows);
  const auto offsets = load<std::int64_t>(folder + "offsets", first, end + 1);
  const auto columns = load<std::int32_t>(folder + "columns", offsets.front(), offsets.back());
  const auto values = load<double>(folder + "values", offsets.front(), offsets.back());
  std::vector<double> given = load<double>(folder + "vector", first, end), result(own);
  std::vector<PetscInt> starts(offsets.size());
  for (std::size_t i = 0; i < offsets.size(); ++i)
    starts[i] = static_cast<PetscInt>(offsets[i] - offsets.front());

  Mat A = nullptr;
  Vec in = nullptr, out = nullptr;
  KSP cg = nullptr;
  PC jacobi = nullptr;
  const bool has_nodes = std::filesystem::exists(folder + "coordinates");
  check(MatCreate(PETSC_COMM_WORLD, &A));
  check(MatSetSizes(A, own, own, all, all));
  check(MatSetBlockSize(A, has_nodes ? 3 : 1));
  check(MatSetType(A, MATMPIAIJ));
  check(MatMPIAIJSetPreallocationCSR(
      A, starts.data(), std::vector<PetscInt>(columns.begin(), columns.end()).data(), values.data()));
  if (has_nodes) give_rigid_body_modes(A, load<double>(folder + "coordinates", first, end));
  check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, own, all, given.data(), &in));
  check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, own, all, result.data(), &out));
  if (job[0] == '-') {
    check(PetscOptionsInsertString(nullptr, job));
    print_time(0, repeats, [&] { return set_up_and_solve(A, in, out); });
    return save_result(folder, first, result);
  }
  check(KSPCreate(PETSC_COMM_WORLD, &cg));
  check(KSPSetOperators(cg, A, A));
  check(KSPSetType(cg, KSPCG));
  check(KSPSetNormType(cg, KSP_NORM_NATURAL));  // The cheapest test: it needs no extra dot product.
  check(KSPSetTolerances(cg, 0, 0, PETSC_MAX_REAL, iterations));
  check(KSPGetPC(cg, &jacobi));
  check(PCSetType(jacobi, PCJACOBI));

  print_time(iterations > 0 ? 1 : 3, repeats,
             [&] { return iterations > 0 ? KSPSolve(cg, in, out) : MatMult(A, in, out); });
  save_result(folder, first, result);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  check(PetscInitializeNoArguments());
  if (int operation = 0; std::sscanf(argv[3], "vector %d", &operation) == 1) {
    take_vector_turn(argv[1], std::atoll(argv[2]), static_cast<bench::Operation>(operation),
                     std::atoi(argv[4]));
  } else {
    take_turn(argv[1], std::atoll(argv[2]), argv[3], std::atoi(argv[4]));
  }
  check(PetscFinalize());
  return 0;
}
