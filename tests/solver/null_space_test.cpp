#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(NullSpace);

/// Diffusion with no flux through the boundary of a cube. `drift` makes it unsymmetric.
Triplets neumann(int side, double drift = 0) {
  const int rows = side * side * side;
  Triplets matrix{rows, rows};
  for (int i = 0; i < rows; ++i) {
    for (const int step : {1, side, side * side}) {
      if (i / step % side == side - 1) continue;
      matrix.add(i, i, 1), matrix.add(i, i + step, -1);
      matrix.add(i + step, i + step, 1 + drift), matrix.add(i + step, i, -1 - drift);
    }
  }
  return matrix;
}

double sum_of(const Values& x) { return std::abs(std::accumulate(x.begin(), x.end(), Complex())); }

TEST(NullSpaceOnHost, AFailureSuggestsTheConstant) {
  const Device cpu("cpu");
  const auto advice = [&](const Triplets& matrix) {
    Vector<double> x;
    return Solver<double>(matrix.on<double>(cpu), {.precond = Precond::jacobi, .max_iters = 2})
        .solve({cpu, matrix.rows, 1.0}, x)
        .message;
  };
  Triplets matrix = neumann(5);
  EXPECT_NE(advice(matrix).find("declare the constant"), std::string::npos);
  matrix.add(0, 0, 1);
  EXPECT_EQ(advice(matrix).find("declare the constant"), std::string::npos);
}

TEST_P(NullSpace, PureNeumannProblems) {
  std::mt19937 random(70);
  const Triplets matrix = neumann(12);
  const Values balanced = matrix.times(random_values(matrix.rows, false, random));
  for (const Precond precond : {Precond::automatic, Precond::amg}) {
    const Solver<double> solver(
        matrix.on<double>(device()),
        {.precond = precond, .null_space = Vector<float>(device(), matrix.rows, 2.0F)});
    for (const double imbalance : {0.0, 2e-8, 0.1}) {
      Values b = balanced;
      for (Complex& value : b) value += imbalance;
      Vector<double> x(device(), matrix.rows, 5.0);
      const Report report = solver.solve(Vector<double>(device(), narrowed<double>(b)), x);
      EXPECT_EQ(report.reason, imbalance < 0.1 ? Reason::converged : Reason::inconsistent) << report;
      EXPECT_EQ(report.message.find("null space") != std::string::npos, !report.converged());
      EXPECT_EQ(report.attempts.size(), 1U);
      EXPECT_LT(report.iterations, precond == Precond::amg ? 15 : 100);
      EXPECT_NEAR(report.relative_residual / matrix.relative_residual(b, widened(x)), 1, 1e-4);
      EXPECT_LT(matrix.relative_residual(balanced, widened(x)), 1.01e-8);
      EXPECT_LT(sum_of(widened(x)), 1e-9);
    }
  }
}

TEST_P(NullSpace, AnUnsymmetricMatrixInBothModes) {
  std::mt19937 random(71);
  const Triplets matrix = neumann(6, 0.2);
  const Solver<double> solver(
      matrix.on<double>(device()),
      {.precond = Precond::jacobi, .null_space = Vector<double>(device(), matrix.rows, 1.0)});
  const Values b = matrix.times(random_values(matrix.rows, false, random));
  Vector<double> x, y;
  EXPECT_TRUE(solver.solve(Vector<double>(device(), narrowed<double>(b)), x).converged());
  EXPECT_LT(matrix.relative_residual(b, widened(x)), 1e-8);
  EXPECT_LT(sum_of(widened(x)), 1e-10);
  EXPECT_EQ(solver.solve(Vector<double>(device(), matrix.rows, 1.0), y, Mode::transposed).reason,
            Reason::inconsistent);
}

TEST(NullSpaceOnHost, WrongVectorsAreRefused) {
  const Device cpu("cpu");
  const auto refused = [&](const SparseMatrix<double>& A, const ColumnSet& vectors, const char* part) {
    return refuses([&] { Solver<double>(A, {.null_space = vectors}); }, {part});
  };
  const SparseMatrix<double> A = neumann(3).on<double>(cpu);
  EXPECT_TRUE(refused(A, Vector<double>(cpu, 26, 1.0), "26 rows"));
  EXPECT_TRUE(refused(A, DenseMatrix<double>(cpu, 27, 2, 1.0), "column 1 of null_space is zero, or"));
  EXPECT_TRUE(refused(read_matrix<double>(cpu, "gallery:poisson3d:3"), Vector<double>(cpu, 27, 1.0),
                      "does not map column 0"));
}

}  // namespace
}  // namespace spargo::test
