#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(JacobiSweeps);

Values swept(const Triplets& matrix, const Values& b, Values x, double omega) {
  Values diagonal(x.size());
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    if (matrix.row[k] == matrix.column[k]) diagonal[matrix.row[k]] += matrix.value[k];
  const Values product = matrix.times(x);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += omega * (b[i] - product[i]) / diagonal[i];
  return x;
}

TEST_P(JacobiSweeps, TheSweepAndTheMethodMatchASerialLoop) {
  std::mt19937 random(1);
  const Triplets matrix = random_system(1500, true, false, random);
  const auto A = matrix.on<Complex>(device());
  const Values given = random_values(1500, true, random);
  const Vector<Complex> b(device(), given);
  Values wanted(1500);
  Vector<Complex> x(device(), 1500), next;
  for (int sweeps = 1; sweeps <= 3; ++sweeps) {
    wanted = swept(matrix, given, wanted, 0.75);
    A.jacobi_sweep(b, x, next, 0.75);
    A.jacobi_sweep(b, x, x, 0.75);
    Vector<Complex> capped;
    EXPECT_EQ(Solver<Complex>(A, {.method = Method::jacobi, .max_iters = sweeps, .omega = 0.75})
                  .solve(b, capped)
                  .iterations,
              sweeps);
    for (const Vector<Complex>* found : {&next, &x, &capped})
      EXPECT_TRUE(near(found->to_host(), wanted, 1e-13));
  }

  int needed = 3;
  for (; matrix.relative_residual(given, wanted) > 1e-8; ++needed)
    wanted = swept(matrix, given, wanted, 0.75);
  const Solver<Complex> solver(A, {.method = Method::jacobi, .omega = 0.75});
  const Report report = solver.solve(b, x = 0);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.iterations, needed);
  EXPECT_TRUE(solver.solve(b, x = 0, Mode::adjoint).converged());
  EXPECT_LE(matrix.relative_residual(given, x.to_host(), Mode::adjoint), 1e-8);
}

TEST_P(JacobiSweeps, FailuresNameTheirCause) {
  const auto weak = Triplets::from_dense({{1, 3}, {3, 1}}).on<double>(device()),
             hollow = Triplets::from_dense({{1, 3}, {3, 0}}).on<double>(device());
  const Vector<double> b(device(), 2, 1.0);
  Vector<double> x;
  const Report report = Solver<double>(weak, {.method = Method::jacobi}).solve(b, x);
  EXPECT_EQ(report.reason, Reason::diverged);
  EXPECT_NE(report.message.find("dominant diagonal"), std::string::npos);
  EXPECT_EQ(x.to_host(), std::vector(2, 0.0));
  EXPECT_EQ(Solver<double>(hollow, {.method = Method::jacobi}).solve(b, x).reason, Reason::zero_pivot);
  EXPECT_TRUE(refuses([&] { hollow.jacobi_sweep(b, b, x); }, {"row 1"}));
  EXPECT_TRUE(refuses([&] { Solver<double>(weak, {.method = Method::jacobi, .omega = 0}); }, {"omega"}));
  EXPECT_TRUE(refuses([&] { Solver<double>(weak, {.method = Method::jacobi, .precond = Precond::none}); },
                      {"precond none"}));
  EXPECT_TRUE(
      refuses([&] { Solver<double>(weak, weak, {.method = Method::jacobi}); }, {"no preconditioner"}));
}

}  // namespace
}  // namespace spargo::test
