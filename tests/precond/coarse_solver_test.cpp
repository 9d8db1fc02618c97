// Multigrid with another solver on its coarsest level.

#include "assembled.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(CoarseSolvers);

Report solved_with_amg(const Device& device, const Triplets& matrix, const AmgOptions& amg) {
  const Values b = matrix.times(seeded(matrix.rows));
  Vector<double> x;
  Report report = Solver<double>(matrix.on<double>(device), {.precond = Precond::amg, .amg = amg})
                      .solve(Vector<double>(device, narrowed<double>(b)), x);
  EXPECT_TRUE(report.converged() && report.attempts.size() == 1) << report;
  EXPECT_LT(matrix.relative_residual(b, widened(x)), 1.01e-8);
  return report;
}

TEST_P(CoarseSolvers, AnExactOneGivesTheCycleOfTheDenseInverse) {
  const Values r = seeded(1000);
  for (const char* name : {"poisson3d:10", "convdiff3d:10"}) {
    const SparseMatrix<double> A = generated(name).on<double>(device());
    const auto cycle_with = [&](const InnerOptions& coarse_solver) {
      const AmgOptions amg{.coarse_size = 300, .single_precision = false, .coarse_solver = coarse_solver};
      Solver<double> solver(SparseMatrix<double>(2.0 * A), {.precond = Precond::amg, .amg = amg});
      solver.update(A);
      return solver.preconditioner();
    };
    const Operator<double> dense = cycle_with({});
    for (const Options& inner : {Options{.method = Method::direct},
                                 Options{.method = Method::gmres, .precond = Precond::jacobi, .rtol = 1e-13}})
      for (const Mode mode : {Mode::plain, Mode::transposed})
        EXPECT_TRUE(near(applied(cycle_with(inner), r, mode), applied(dense, r, mode), 1e-10));
  }
}

TEST_P(CoarseSolvers, TakeALargeLevelFromACycleInSinglePrecision) {
  const Triplets matrix = interior_of(conduction(110, 1, 1000));
  const Report usual = solved_with_amg(device(), matrix, {});
  const Report two_levels = solved_with_amg(
      device(), matrix, {.coarse_size = 5000, .coarse_solver = Options{.method = Method::direct}});
  ASSERT_EQ(two_levels.levels.size(), 2);
  EXPECT_GT(two_levels.levels[1].rows, 1000);
  EXPECT_EQ(two_levels.method, Method::cg);
  EXPECT_LE(two_levels.iterations, usual.iterations);
  EXPECT_NE(two_levels.attempts[0].note.find("On the coarsest level: direct, applied once. Cholesky"),
            std::string::npos)
      << two_levels;

  const Options few_steps{.method = Method::cg, .precond = Precond::jacobi, .max_iters = 20};
  EXPECT_EQ(solved_with_amg(device(), matrix, {.coarse_size = 500, .coarse_solver = few_steps}).method,
            Method::gmres);
}

TEST(CoarseSolversOnHost, EachTakesALevelWithRowsOfZeros) {
  // A vector that repeats another leaves an empty coarse row in each aggregate.
  const Device cpu("cpu");
  const Triplets matrix = generated("poisson2d:30");
  for (const Options& inner : {Options{}, Options{.precond = Precond::ic0},
                               Options{.precond = Precond::schwarz}, Options{.precond = Precond::amg}})
    solved_with_amg(cpu, matrix,
                    {.near_null_space = DenseMatrix<double>(cpu, 900, 2, 1.0),
                     .coarse_size = 500,
                     .coarse_solver = inner});
}

TEST(CoarseSolversOnHost, TakeALevelThatWillNotShrinkAndNameTheirFailure) {
  const Device cpu("cpu");
  Triplets weak{2000, 2000};
  for (int i = 0; i < 2000; ++i) {
    weak.add(i, i, i % 2 == 0 ? 1 + i : -1 - i);
    weak.add(i, (i + 1) % 2000, 1e-5);
  }
  const Report exact = solved_with_amg(
      cpu, weak, {.single_precision = false, .coarse_solver = Options{.method = Method::direct}});
  EXPECT_EQ(std::pair(exact.iterations, exact.levels.size()), (std::pair<std::int64_t, std::size_t>(1, 1)));

  Vector<double> x;
  const Report failed =
      Solver<double>(weak.on<double>(cpu),
                     {.precond = Precond::amg, .amg = {.coarse_solver = Options{.precond = Precond::ic0}}})
          .solve(Vector<double>(cpu, 2000, 1.0), x);
  EXPECT_EQ(failed.reason, Reason::indefinite);
  EXPECT_TRUE(failed.message.starts_with("On the coarsest level: IC(0) needs")) << failed;
  EXPECT_TRUE(refuses([&] { return Solver<double>(weak.on<double>(cpu), {.amg = {.coarse_size = 1001}}); },
                      {"amg.coarse_size", "coarse_solver"}));
}

}  // namespace
}  // namespace spargo::test
