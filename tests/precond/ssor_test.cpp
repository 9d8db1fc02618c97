#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Ssor);

/// The definition: from z = 0, one sweep of SOR down the rows and one up them.
Values serial_ssor(const Triplets& matrix, double omega, const Values& r, Mode mode) {
  const int n = matrix.rows;
  std::vector a(n, Values(n));
  for (std::size_t k = 0; k < matrix.value.size(); ++k) {
    const int i = matrix.row[k], j = matrix.column[k];
    (mode == Mode::plain ? a[i][j] : a[j][i]) +=
        mode == Mode::adjoint ? std::conj(matrix.value[k]) : matrix.value[k];
  }
  Values z(n);
  const auto relax = [&](int i) {
    Complex residual = r[i];
    for (int j = 0; j < n; ++j) residual -= a[i][j] * z[j];
    z[i] += omega * residual / a[i][i];
  };
  for (int i = 0; i < n; ++i) relax(i);
  for (int i = n - 1; i >= 0; --i) relax(i);
  return z;
}

Report solved_with_ssor(const SparseMatrix<double>& A, double omega, Method method = Method::automatic) {
  Vector<double> x;
  return Solver<double>(A, {.method = method, .precond = Precond::ssor, .ssor = {.omega = omega}})
      .solve(Vector<double>(A.device(), A.rows(), 1.0), x);
}

TEST_P(Ssor, MatchesItsDefinition) {
  for_each_type([&]<class T>() {
    std::mt19937 random(100);
    Triplets matrix = random_system(120, detail::is_complex_v<T>, false, random);
    if (detail::is_complex_v<T>)
      for (int i = 0; i < 120; ++i) matrix.add(i, i, Complex(0, i % 5));
    const Values r = random_values(120, detail::is_complex_v<T>, random);
    for (const double omega : {0.3, 1.0, 1.7}) {
      const Solver<T> solver(matrix.on<T>(device()), {.precond = Precond::ssor, .ssor = {.omega = omega}});
      for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint})
        EXPECT_TRUE(near(applied(solver.preconditioner(), r, mode), serial_ssor(matrix, omega, r, mode),
                         50 * epsilon<T>));
    }
  });
}

TEST_P(Ssor, GetsCgAndGainsFromOverRelaxationOnAGrid) {
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:poisson3d:14");
  const Report plain = solved_with_ssor(A, 1), relaxed = solved_with_ssor(A, 1.5);
  EXPECT_TRUE(plain.converged() && plain.method == Method::cg) << plain;
  EXPECT_TRUE(relaxed.converged() && relaxed.iterations < plain.iterations) << relaxed;
}

TEST_P(Ssor, IsDefiniteForMinresWithADiagonalOfBothSigns) {
  const SparseMatrix<double> A =
      Triplets::from_dense({{4, 1, 0}, {1, -3, 1}, {0, 1, 2}}).on<double>(device());
  const Solver<double> solver(A, {.method = Method::minres, .precond = Precond::ssor});
  EXPECT_GT(applied(solver.preconditioner(), {0, 1, 0})[1].real(), 0);
  const Report report = solved_with_ssor(A, 1.2, Method::minres);
  EXPECT_TRUE(report.converged()) << report;
}

TEST_P(Ssor, FailsOnAZeroOrMissingDiagonalEntry) {
  Triplets missing{2, 2, {0, 0, 1}, {0, 1, 0}, {1, 1, 1}}, zero = missing;
  zero.add(1, 1, 0);
  for (const Triplets& matrix : {missing, zero}) {
    const Report report = solved_with_ssor(matrix.on<double>(device()), 1);
    EXPECT_EQ(report.reason, Reason::zero_pivot);
    EXPECT_NE(report.message.find("row 1"), std::string::npos) << report;
  }
}

TEST_P(Ssor, RefusesAnOmegaOutOfRange) {
  const SparseMatrix<double> A = Triplets::from_dense({{2, 1}, {1, 2}}).on<double>(device());
  for (const double omega : {0.0, 2.0, -1.0, nan})
    EXPECT_TRUE(refuses([&] { solved_with_ssor(A, omega); }, {"ssor.omega"}));
}

}  // namespace
}  // namespace spargo::test
