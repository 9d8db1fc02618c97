// spargo-bench-petsc FOLDER/ ROWS ITERATIONS REPEATS: one warm, timed turn of PETSc. See petsc.cpp.

#include <petscksp.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

template <class T>
std::vector<T> load(const std::string& path, std::int64_t first, std::int64_t end) {
  std::vector<T> values(end - first);
  std::ifstream(path, std::ios::binary)
      .seekg(first * std::int64_t{sizeof(T)})
      .read(reinterpret_cast<char*>(values.data()), (end - first) * std::int64_t{sizeof(T)});
  return values;
}

void check(PetscErrorCode status) {
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, 1);
}

void take_turn(const std::string& folder, std::int64_t rows, int iterations, int repeats) {
  int rank = 0, ranks = 1;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  const std::int64_t first = rows * rank / ranks, end = rows * (rank + 1) / ranks;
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
  check(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, own, own, all, all, starts.data(),
                                  std::vector<PetscInt>(columns.begin(), columns.end()).data(), values.data(),
                                  &A));
  check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, own, all, given.data(), &in));
  check(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, own, all, result.data(), &out));
  check(KSPCreate(PETSC_COMM_WORLD, &cg));
  check(KSPSetOperators(cg, A, A));
  check(KSPSetType(cg, KSPCG));
  check(KSPSetNormType(cg, KSP_NORM_NATURAL));  // The cheapest test: it needs no extra dot product.
  check(KSPSetTolerances(cg, 0, 0, PETSC_MAX_REAL, iterations));
  check(KSPGetPC(cg, &jacobi));
  check(PCSetType(jacobi, PCJACOBI));

  const auto run = [&](int times) {
    for (int k = 0; k < times; ++k) check(iterations > 0 ? KSPSolve(cg, in, out) : MatMult(A, in, out));
    MPI_Barrier(PETSC_COMM_WORLD);
  };
  run(iterations > 0 ? 1 : 3);
  const double start = MPI_Wtime();
  run(repeats);
  if (rank == 0) std::printf("%.9g\n", (MPI_Wtime() - start) / repeats);
  std::fstream(folder + "result", std::ios::binary | std::ios::in | std::ios::out)
      .seekp(first * std::int64_t{sizeof(double)})
      .write(reinterpret_cast<const char*>(result.data()), own * std::int64_t{sizeof(double)});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  check(PetscInitializeNoArguments());
  take_turn(argv[1], std::atoll(argv[2]), std::atoi(argv[3]), std::atoi(argv[4]));
  check(PetscFinalize());
  return 0;
}
