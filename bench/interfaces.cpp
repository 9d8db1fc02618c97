// One solve from CSR arrays on the CPU through C++, C, Eigen and PETSc. Its arguments are a matrix, and then
// PETSc's options.

#include <spargo/eigen.hpp>
#include <spargo/spargo.hpp>

#include "core/stopwatch.hpp"

#include <petscksp.h>
#include <spargo.h>

#include <functional>

namespace {

using RowMajor = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Eigen::VectorXd;

void check(int status) {
  if (status != 0) throw spargo::Error(fmt::format("a call gave the status {}", status));
}

RowMajor read(const std::string& source) {
  const auto matrix = spargo::read_matrix<double>(spargo::Device("cpu"), source);
  const spargo::Csr<double> csr = matrix.to_csr();
  const std::vector<int> offsets(csr.row_offsets.begin(), csr.row_offsets.end());
  return Eigen::Map<const RowMajor>(matrix.rows(), matrix.cols(), offsets.back(), offsets.data(),
                                    csr.columns.data(), csr.values.data());
}

void by_cpp(const RowMajor& A, const VectorXd& b, VectorXd& x) {
  const spargo::Device cpu("cpu");
  const spargo::SparseMatrix<double> matrix(
      spargo::Pattern::from_csr(cpu, A.rows(), A.cols(), std::span(A.outerIndexPtr(), A.rows() + 1),
                                std::span(A.innerIndexPtr(), A.nonZeros())),
      std::span(A.valuePtr(), A.nonZeros()));
  spargo::Vector<double> unknowns;
  spargo::Solver<double>(matrix).solve(spargo::Vector<double>(cpu, std::span(b.data(), b.size())), unknowns);
  unknowns.to_host_async(std::span(x.data(), x.size())).wait();
}

void by_c(const RowMajor& A, const VectorXd& b, VectorXd& x) {
  spargo_device* cpu = nullptr;
  spargo_matrix* matrix = nullptr;
  spargo_solver* solver = nullptr;
  spargo_layout layout{};
  layout.rows = layout.columns = A.rows();
  check(spargo_device_open("cpu", &cpu));
  check(spargo_matrix_create(cpu, layout, spargo_vector(SPARGO_INT32, A.outerIndexPtr(), A.rows() + 1),
                             spargo_vector(SPARGO_INT32, A.innerIndexPtr(), A.nonZeros()),
                             spargo_vector(SPARGO_DOUBLE, A.valuePtr(), A.nonZeros()), &matrix));
  check(spargo_solver_create(matrix, nullptr, &solver));
  check(spargo_solver_solve(solver, SPARGO_PLAIN, SPARGO_FROM_ZERO,
                            spargo_vector(SPARGO_DOUBLE, b.data(), b.size()),
                            spargo_vector(SPARGO_DOUBLE, x.data(), x.size()), nullptr));
  spargo_solver_free(solver);
  spargo_matrix_free(matrix);
  spargo_device_free(cpu);
}

void by_petsc(Mat A, const VectorXd& b, VectorXd& x) {
  KSP ksp = nullptr;
  Vec sides = nullptr, unknowns = nullptr;
  check(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, static_cast<PetscInt>(b.size()), b.data(), &sides));
  check(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, static_cast<PetscInt>(x.size()), x.data(), &unknowns));
  check(KSPCreate(PETSC_COMM_SELF, &ksp));
  check(KSPSetOperators(ksp, A, A));
  check(KSPSetFromOptions(ksp));
  check(KSPSolve(ksp, sides, unknowns));
  check(KSPDestroy(&ksp));
  check(VecDestroy(&sides));
  check(VecDestroy(&unknowns));
}

void compare(const std::string& source) {
  RowMajor A = read(source);
  const Eigen::SparseMatrix<double> by_columns = A;
  const auto rows = static_cast<PetscInt>(A.rows());
  Mat in_petsc = nullptr;
  check(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, rows, A.outerIndexPtr(), A.innerIndexPtr(),
                                  A.valuePtr(), &in_petsc));
  const VectorXd b = VectorXd::Random(rows);
  VectorXd x(rows);

  struct Way {
    const char* name;
    std::function<void()> solve;
    double seconds = HUGE_VAL, residual = 0;
  };
  Way ways[] = {{"C++", [&] { by_cpp(A, b, x); }},
                {"C", [&] { by_c(A, b, x); }},
                {"Eigen, by rows", [&] { x = spargo::eigen::Solver<RowMajor>(A).solve(b); }},
                {"Eigen, by columns",
                 [&] { x = spargo::eigen::Solver<Eigen::SparseMatrix<double>>(by_columns).solve(b); }},
                {"PETSc", [&] { by_petsc(in_petsc, b, x); }}};
  for (int round = 0; round < 9; ++round)
    for (Way& way : ways) {
      x.setZero();
      const spargo::detail::Stopwatch watch;
      way.solve();
      way.seconds = std::min(way.seconds, watch.seconds());
      way.residual = (b - A * x).norm() / b.norm();
    }
  for (const Way& way : ways)
    fmt::print("{:18} {:7.1f} ms, {:.2f} times C++ (target 1.1), residual {:.0e}\n", way.name,
               1e3 * way.seconds, way.seconds / ways[0].seconds, way.residual);
  check(MatDestroy(&in_petsc));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw spargo::Error("name a file, or a matrix such as gallery:poisson3d:46");
  for (const auto& [name, value] : {std::pair{"-dll_append", SPARGO_PLUGIN},
                                    {"-ksp_type", "preonly"},
                                    {"-pc_type", "spargo"},
                                    {"-pc_spargo_device", "cpu"}})
    check(PetscOptionsSetValue(nullptr, name, value));
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  compare(argv[1]);
  return PetscFinalize();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
