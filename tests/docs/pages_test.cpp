// The manual's C++ blocks, each after what it takes for granted. See cmake/extract_blocks.cmake.

#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

/// In a folder of its own, which is the current one.
class Manual : public testing::Test {
 protected:
  Manual() { std::filesystem::current_path(folder.path()); }
  ~Manual() override { std::filesystem::current_path(before); }

  Vector<double> filled(double value) const { return {device, n, value}; }
  static double gap(const Expression<double>& difference) { return norm_inf(difference).get(); }

  std::filesystem::path before = std::filesystem::current_path();
  Folder folder;
  Device device{"cpu"};
  static constexpr int n = 36;
  Triplets grid = generated("poisson2d:6");
  std::vector<double> values = narrowed<double>(grid.value), next_values = values;
  SparseMatrix<double> A = grid.on<double>(device);
  Pattern pattern = A.pattern();
  Vector<double> b = filled(1), x = filled(0), weights = filled(4);
};

TEST_F(Manual, Readme) {
  write_matrix("stiffness.mtx.gz", A);
  {
#include "README_1.cpp.inc"
    EXPECT_LT(gap(b - A * x), 1e-9);
  }
}

TEST_F(Manual, Batches) {
  std::vector<double> twice = this->values;
  twice.insert(twice.end(), this->values.begin(), this->values.end());
  const DenseMatrix<double> values(device, 2, std::ssize(twice) / 2, twice, Order::row_major),
      B(device, 2, n, 1.0);
#include "batches_1.cpp.inc"
  EXPECT_LT(gap(b - A * X.row(1)), 1e-9);
}

TEST_F(Manual, Library) {
  {
#include "library_1.cpp.inc"
    done.wait();
    EXPECT_EQ(other.memory().limit, 8'000'000'000);
  }
  const DenseMatrix<double> B(device, n, 2, 1.0);
#include "library_2.cpp.inc"
  EXPECT_TRUE(report.converged() && each.at(1).converged());
#include "library_3.cpp.inc"
  x = 0;
  EXPECT_EQ(custom.solve(b, x).precond, Precond::custom);
  const auto time_is_up = [] { return true; };
#include "library_4.cpp.inc"
  EXPECT_TRUE(options.monitor({1, 1e-4}));
}

TEST_F(Manual, Solvers) {
  Vector<double> r = b, z;
#include "solvers_1.cpp.inc"
  EXPECT_LT(gap(r - A * z), 0.1);
}

TEST_F(Manual, SolversWithinSolvers) {
#include "solvers_2.cpp.inc"
  EXPECT_TRUE(solver.solve(b, x).converged());
}

TEST_F(Manual, Multigrid) {
  const SparseMatrix<double> K = read_matrix<double>(device, "gallery:elasticity3d:4");
  std::vector<double> nodes;
  for (int node = 0; node < 64; ++node)
    for (const int step : {1, 4, 16}) nodes.push_back(node / step % 4);
  write_dense("nodes.mtx", DenseMatrix<double>(device, 64, 3, nodes, Order::row_major));
#include "multigrid_1.cpp.inc"
  Vector<double> u;
  EXPECT_TRUE(solver.solve(Vector<double>(device, 192, 1.0), u).converged());
}

TEST_F(Manual, Vectors) {
  std::vector<double> host_values(n, 4.0);
#include "vectors_1.cpp.inc"
  EXPECT_EQ(bins.to_host(), std::vector(n, 1));
  {
    Vector<double> p = filled(1), q = filled(1), r = filled(3), u = filled(3), v = filled(1);
    const double alpha = 2, c = 0, s = 1;
#include "vectors_2.cpp.inc"
    EXPECT_EQ(rr.get(), n);
    EXPECT_EQ(gap(u + 4) + gap(v - 2), 0);
  }
  {
    std::vector<int> ids(n);
    const Vector<double> values = filled(1);
    std::iota(ids.begin(), ids.end(), 0);
#include "vectors_3.cpp.inc"
    EXPECT_EQ(y.to_host()[1], -2);
    EXPECT_TRUE(all_zero(x).get());
  }
  {
    const int m = n, j = 1;
    const double alpha = 1, beta = 0;
    Vector<double> w = filled(1);
    host_values.assign(m * n, 1.0);
    x = 1.0 / 6;
#include "vectors_4.cpp.inc"
    EXPECT_LT(gap(+w) + gap(y - 6) + gap(C.entries() - 1), 1e-13);
  }
  const std::int64_t parts = 3;
#include "vectors_5.cpp.inc"
  EXPECT_EQ(std::count(out.begin(), out.end(), 1.0), parts * n);
}

TEST_F(Manual, Sparse) {
  const int rows = n, cols = n;
  const std::vector<int>&row_ids = grid.row, &column_ids = grid.column;
#include "sparse_1.cpp.inc"
  Vector<double> y, next, diagonal = filled(4);
  DenseMatrix<double> X(device, n, 2, 1.0), Y(device, n, 2);
  const double alpha = 1, beta = 0, omega = 1;
#include "sparse_2.cpp.inc"
  EXPECT_EQ(gap(next - 0.25) + gap(Y.column(1) - A * b), 0);
  SparseMatrix<double> LU = A, N = A;
#include "sparse_3.cpp.inc"
  const SparseMatrix<double> upper = A.upper();
  const Vector<double> between = upper.adjoint() * x;
  EXPECT_LT(norm_inf(between + A.lower(-1) * between - b).get(), 1e-9);
  EXPECT_EQ(T.levels(), 11);
#include "sparse_4.cpp.inc"
  EXPECT_EQ(min(B.values()).get(), 1);
}

TEST_F(Manual, DerivativesOfASolve) {
  const std::int64_t pattern_entries = pattern.given_entries();
  const Vector<double> stiffness(device, values), &stiffness_by_thickness = stiffness;
  const Vector<double> load = filled(1), &load_by_angle = load, measured = filled(0);
  {
#include "derivatives_1.cpp.inc"
    EXPECT_TRUE(report.converged());
    EXPECT_LT(gap(x.tangent(0) + x.value()) + gap(x.tangent(1) - x.value()), 1e-6);
  }
  const Solver<double> solver(A);
#include "derivatives_2.cpp.inc"
  EXPECT_LT(gap(A * g.b - 2 * x), 1e-6);
}

TEST_F(Manual, DualNumbers) {
  const SparseMatrix<double>& K = A;
  const Vector<double> values = filled(0);
  {
    const double lambda = 1;
    Vector<double> u = filled(0), f, product;
#include "derivatives_3.cpp.inc"
    free.apply(b, product);
    EXPECT_EQ(gap(J.diagonal() - 3) + gap(product - J * b) + gap(f + 1), 0);
  }
#include "derivatives_4.cpp.inc"
  EXPECT_EQ(size.tangents(), 3);
  EXPECT_EQ(gap(f.tangent(0) - weights - A * b), 0);
#include "derivatives_5.cpp.inc"
  EXPECT_EQ(z.tangent(0), std::sin(2.0));
  EXPECT_EQ(curvature, 18);
}

TEST_F(Manual, Direct) {
#include "direct_1.cpp.inc"
  EXPECT_LT(gap(b - A * x), 1e-13);
  EXPECT_GT(sign * log_abs, 0);
  EXPECT_EQ((Inertia{positive, negative, zero}), (Inertia{n, 0, 0}));
}

TEST_F(Manual, Porting) {
  {
    Vector<double> v = filled(1), w = filled(2), z = filled(3);
    const double a = 2, b = 3, s = 4;
#include "porting_1.cpp.inc"
    EXPECT_EQ(product.get(), n * 16 * 3);
  }
#include "porting_2.cpp.inc"
  EXPECT_EQ((std::vector{z.value(), z.tangent(0), z.tangent(1)}), (std::vector{12.0, 12.0, 4.0}));
}

}  // namespace
}  // namespace spargo::test
