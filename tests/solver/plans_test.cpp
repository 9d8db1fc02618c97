// The automatic choice, the direct solver, MINRES on indefinite matrices, and watching a solve.

#include "support.hpp"

#include <fmt/core.h>

#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Plans);

std::string tried(const Report& report) {
  std::string text;
  for (const Attempt& attempt : report.attempts) {
    EXPECT_FALSE(attempt.why.empty());
    text += fmt::format("{}{}/{}:{}", text.empty() ? "" : " ", to_string(attempt.method),
                        to_string(attempt.precond), to_string(attempt.reason));
  }
  return text;
}

Report report_for(const SparseMatrix<double>& A, const Options& options = {}) {
  Vector<double> x;
  return Solver<double>(A, options).solve(Vector<double>(A.device(), A.rows(), 1.0), x);
}

Triplets tridiagonal(int rows, double below, double diagonal, double above) {
  Triplets matrix{rows, rows};
  for (int i = 0; i < rows; ++i)
    for (const auto& [j, value] : {std::pair{i - 1, below}, {i, diagonal}, {i + 1, above}})
      if (j >= 0 && j < rows && value != 0) matrix.add(i, j, value);
  return matrix;
}

/// Every other row and column of a definite system changes sign on the diagonal.
Triplets indefinite_system(int rows, bool complex, std::mt19937& random) {
  Triplets matrix = random_system(rows, complex, true, random);
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    if (matrix.row[k] == matrix.column[k] && matrix.row[k] % 2) matrix.value[k] *= -1;
  return matrix;
}

TEST_P(Plans, AutoFollowsItsRules) {
  const auto path = [&](const Triplets& matrix, const Options& options = {}) {
    return tried(report_for(matrix.on<double>(device()), options));
  };
  std::mt19937 random(50);
  EXPECT_EQ(path(tridiagonal(50, 1, 4, 1)), "cg/jacobi:converged");
  EXPECT_EQ(path(tridiagonal(50, 1, -4, 1)), "cg/jacobi:converged");
  EXPECT_EQ(path(tridiagonal(50, 1, 4, 2)), "bicgstab/jacobi:converged");
  EXPECT_EQ(path(indefinite_system(500, false, random)), "minres/jacobi:converged");
  EXPECT_EQ(path(tridiagonal(50, -1, 2, -1)), "direct/none:converged");
  EXPECT_EQ(path(generated("poisson2d:400")), "cg/amg:converged");
  EXPECT_TRUE(path(generated("convdiff3d:30")).starts_with("bicgstab"));
  EXPECT_EQ(path(tridiagonal(10002, 1, 2, 1), {.rtol = 1e-6}), "cg/jacobi:max_iters direct/none:converged");
  EXPECT_EQ(path(tridiagonal(10002, -1, 0, 1)), "direct/none:converged");
  EXPECT_TRUE(path(tridiagonal(10002, -1, 1.5, -1)).ends_with("direct/none:converged"));
}

TEST_P(Plans, WhatIsNamedIsNeverReplaced) {
  const SparseMatrix<double> line = tridiagonal(900, -1, 2, -1).on<double>(device());
  const SparseMatrix<double> crossed = Triplets::from_dense({{0, 1}, {1, 0}}).on<double>(device());
  EXPECT_TRUE(tried(report_for(line, {.method = Method::gmres})).ends_with("gmres/ilu0:converged"));
  EXPECT_EQ(tried(report_for(line, {.precond = Precond::jacobi})), "cg/jacobi:converged");
  EXPECT_EQ(tried(report_for(crossed, {.method = Method::gmres})), "gmres/ilut:converged");
  EXPECT_EQ(tried(report_for(crossed, {.precond = Precond::jacobi})), "gmres/jacobi:zero_pivot");
  EXPECT_EQ(tried(report_for(tridiagonal(9, 5, 1, 5).on<double>(device()), {.precond = Precond::none})),
            "cg/none:indefinite minres/none:converged");
}

TEST_P(Plans, TheCapCoversAllPlansAndTheNextSolveStartsWithWhatWorked) {
  const SparseMatrix<double> line = tridiagonal(900, -1, 2, -1).on<double>(device());
  EXPECT_EQ(tried(report_for(line, {.method = Method::cg, .max_iters = 200})), "cg/jacobi:max_iters");
  const Solver<double> solver(line, {.method = Method::cg});
  EXPECT_EQ(solver.precond(), Precond::jacobi);
  Vector<double> x, again;
  const Vector<double> b(device(), 900, 1.0);
  EXPECT_EQ(tried(solver.solve(b, x)), "cg/jacobi:max_iters cg/ic0:converged");
  EXPECT_EQ(solver.precond(), Precond::ic0);
  EXPECT_EQ(tried(solver.solve(b, again)), "cg/ic0:converged");
}

TEST_P(Plans, SingularSystems) {
  for (const Options& options : {Options{}, Options{.precond = Precond::ilut}}) {
    const Solver<double> solver(Triplets::from_dense({{2, 0, 1}, {1, 0, 3}, {3, 0, 4}}).on<double>(device()),
                                options);
    Vector<double> x(device(), {0, 7, 0});
    EXPECT_TRUE(solver.solve(Vector<double>(device(), {3, 4, 7}), x).converged());
    EXPECT_TRUE(near(widened(x), {1, 7, 1}, 1e-7));
    const Report none = solver.solve(Vector<double>(device(), {3, 4, 0}), x);
    EXPECT_NE(none.message.find("column 1"), std::string::npos) << none;
    EXPECT_LT(norm_inf(x).get(), 100);
  }
  const Report report =
      report_for(Triplets::from_dense({{1, 2}, {2, 4}}).on<double>(device()), {.method = Method::direct});
  EXPECT_EQ(tried(report), "direct/none:zero_pivot");
  EXPECT_NE(report.message.find("singular"), std::string::npos);
}

TEST_P(Plans, ASystemWithNoSolutionEndsNearTheLeastResidual) {
  const SparseMatrix<double> grid = read_matrix<double>(device(), "gallery:poisson2d:20");
  std::vector<int> rows(400);
  std::iota(rows.begin(), rows.end(), 0);
  const Vector<double> ones(device(), 400, 1.0), b = sin(Vector<int>(device(), rows)) + 0.05;
  const SparseMatrix<double> neumann =
      grid -
      SparseMatrix<double>(Pattern::from_coo(device(), 400, 400, rows, rows), Vector<double>(grid * ones));
  const double least = std::abs(sum(b).get()) / 20;
  for (const Method method : {Method::automatic, Method::minres}) {
    Vector<double> x;
    const Report report = Solver<double>(neumann, {.method = method}).solve(b, x);
    EXPECT_LT(report.residual, 1.1 * least) << report;
    EXPECT_LT(report.iterations, 2000) << report;
    EXPECT_NE(report.message.find("singular"), std::string::npos) << report;
    EXPECT_TRUE(Solver<double>(neumann, {.method = method}).solve(b - mean(b), x = 0.0).converged());
  }
}

TEST_P(Plans, FactorsThatDoNotFitArePassedOverUnlessNamed) {
  const Device host("cpu");
  // Waves, with more nonzeros in the factors than fit.
  Triplets waves = generated("poisson2d:110");
  for (int i = 0; i < waves.rows; ++i) waves.add(i, i, -1);
  const SparseMatrix<double> A = waves.on<double>(device());
  const std::size_t limit = host.memory().limit, limit_of_device = device().memory().limit;
  for (const Device& each : {host, device()}) each.set_memory_limit(each.memory().in_use + (4 << 20));
  EXPECT_THROW(report_for(A, {.method = Method::direct}), OutOfMemory);
  const Report report = report_for(A);
  host.set_memory_limit(limit);
  device().set_memory_limit(limit_of_device);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_NE(tried(report).find("direct/none:too_large"), std::string::npos) << report;
}

TEST_P(Plans, DirectSolvesInEveryModeAndAfterUpdates) {
  const std::string place = device().name() == "cpu" ? "the host" : device().name();
  for_each_type([&]<class T>() {
    constexpr bool complex = detail::is_complex_v<T>;
    std::mt19937 random(51);
    Triplets negative = random_system(90, complex, true, random),
             scattered = random_system(90, complex, false, random);
    for (Complex& value : negative.value) value *= -1;
    for (int& column : scattered.column) column = (column * 7 + 1) % 90;
    for (const auto& [matrix, kind] :
         {std::pair{negative, "LDL"}, {scattered, "LU"}, {tridiagonal(90, 5, 1, 5), "LDL"}}) {
      const SparseMatrix<T> A = matrix.template on<T>(device());
      Solver<T> solver(SparseMatrix<T>(T(2) * A), {.method = Method::direct});
      for (const auto& [mode, reuse] : {std::pair{Mode::plain, Reuse::everything},
                                        {Mode::transposed, Reuse::structure},
                                        {Mode::adjoint, Reuse::nothing}}) {
        solver.update(A, reuse);
        const Values b = random_values(90, complex, random);
        Vector<T> x;
        const Report report = solver.solve(Vector<T>(device(), narrowed<T>(b)), x, mode);
        EXPECT_EQ(tried(report), "direct/none:converged");
        // The factors of 2 A leave half of b, and one step of refinement makes up for that.
        EXPECT_EQ(report.iterations, reuse == Reuse::everything ? 2 : 1);
        EXPECT_TRUE(report.attempts[0].note.starts_with(kind + (" ran on " + place))) << report;
        EXPECT_LT(matrix.relative_residual(b, widened(x), mode), 100 * epsilon<T>);
      }
    }
  });
}

TEST_P(Plans, DirectRefinesWithOldFactors) {
  Solver<double> solver(tridiagonal(300, -1, 2.5, -1).on<double>(device()), {.method = Method::direct});
  solver.update(tridiagonal(300, -1.1, 2.5, -0.9).on<double>(device()), Reuse::everything);
  Vector<double> x;
  const Report report = solver.solve(Vector<double>(device(), 300, 1.0), x);
  EXPECT_TRUE(report.converged() && report.iterations > 2 && report.iterations < 20) << report;
}

TEST_P(Plans, MinresTakesAnIndefiniteMatrixAndFollowsGmres) {
  std::mt19937 random(52);
  const Triplets matrix = indefinite_system(400, true, random);
  const SparseMatrix<Complex> A = matrix.on<Complex>(device());
  const Vector<Complex> b(device(), random_values(400, true, random));
  Vector<Complex> x, y;
  Options options{.method = Method::minres, .precond = Precond::none, .max_iters = 12, .history = true};
  const Report minres = Solver<Complex>(A, options).solve(b, x);
  options.method = Method::gmres;
  EXPECT_TRUE(near(widened(minres.history), widened(Solver<Complex>(A, options).solve(b, y).history), 1e-10));
  const Report report = Solver<Complex>(A, {.method = Method::minres, .history = true}).solve(b, x);
  EXPECT_LT(matrix.relative_residual(widened(b), widened(x)), 1e-8);
  EXPECT_NEAR(report.history.back(), report.relative_residual, 1e-12);
  EXPECT_EQ(Solver<Complex>(A, {.method = Method::minres, .precond = Precond::ilu0}).solve(b, x = 0.0).reason,
            Reason::indefinite);
}

TEST_P(Plans, AMonitorSeesEveryIterationAndCanStop) {
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:poisson2d:20");
  for (const Method method : {Method::cg, Method::bicgstab, Method::gmres, Method::minres, Method::jacobi}) {
    Options options{.method = method, .precond = Precond::jacobi, .history = true};
    const Report whole = report_for(A, options);
    ASSERT_TRUE(whole.converged());
    ASSERT_EQ(std::ssize(whole.history), whole.iterations + 1);
    EXPECT_EQ(whole.history[0], 1);
    EXPECT_NEAR(whole.history.back(), whole.relative_residual, 1e-12);
    EXPECT_EQ(report_for(A, {.method = method, .precond = Precond::jacobi}).residual, whole.residual);

    std::vector<double> seen = {1};
    options.monitor = [&](const Progress& now) {
      EXPECT_EQ(now.iterations, std::ssize(seen));
      seen.push_back(now.relative_residual);
      return now.iterations == 14;
    };
    const Report stopped = report_for(A, options);
    EXPECT_EQ(std::pair(stopped.reason, stopped.iterations), std::pair(Reason::stopped, std::int64_t{14}));
    EXPECT_EQ(seen, std::vector(whole.history.begin(), whole.history.begin() + 15));
    EXPECT_NEAR(stopped.relative_residual, seen.back(), 1e-12);
  }
}

}  // namespace
}  // namespace spargo::test
