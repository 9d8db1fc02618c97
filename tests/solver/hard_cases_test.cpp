// Systems on which a solver is tempted to claim too much, to return NaN, or never to stop.

#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(HardCases);

const std::vector<Values> spd = {{4, 1}, {1, 3}};

struct Solved {
  Report report;
  Values x;
};

template <class T = double>
Solved solve(const Device& device, const Triplets& matrix, const Values& b, const Options& options,
             const Values& guess = {}) {
  Vector<T> x(device, narrowed<T>(guess));
  const Report report = Solver<T>(matrix.on<T>(device), options).solve(Vector<T>(device, narrowed<T>(b)), x);
  for (const Complex& value : widened(x)) EXPECT_TRUE(std::isfinite(std::abs(value))) << report;
  EXPECT_EQ(report.converged(), report.message.empty());
  return {report, widened(x)};
}

Solved solve_plainly(const Device& device, Method method, const std::vector<Values>& dense, const Values& b,
                     const Values& guess = {}) {
  return solve(device, Triplets::from_dense(dense), b, {.method = method, .precond = Precond::none}, guess);
}

TEST_P(HardCases, NothingToDo) {
  for (const Method method : methods) {
    const Solved zero = solve_plainly(device(), method, spd, {0, 0}, {5, 5});
    const Solved exact = solve_plainly(device(), method, spd, {6, 7}, {1, 2});
    const Solved empty = solve(device(), Triplets{}, {}, {.method = method});
    EXPECT_EQ(zero.x, (Values{0, 0}));
    EXPECT_EQ(exact.x, (Values{1, 2}));
    for (const Report& report : {zero.report, exact.report, empty.report})
      EXPECT_EQ(std::tuple(report.converged(), report.iterations, report.relative_residual),
                std::tuple(true, 0, 0.0));
  }
}

TEST_P(HardCases, AScaledRightSideTakesAsManyIterations) {
  std::mt19937 random(14);
  const Triplets matrix = random_system(50, false, true, random);
  const auto check = [&]<class T>(Method method, double factor) {
    const Solved plain = solve<T>(device(), matrix, Values(50, 1), {.method = method});
    Solved scaled = solve<T>(device(), matrix, Values(50, factor), {.method = method});
    for (Complex& value : scaled.x) value /= factor;
    EXPECT_TRUE(scaled.report.converged());
    EXPECT_EQ(scaled.report.iterations, plain.report.iterations);
    EXPECT_TRUE(near(scaled.x, plain.x, 1000 * epsilon<T>));
  };
  for (const Method method : methods) {
    for (const double factor : {1e-200, 1e200}) check.operator()<double>(method, factor);
    check.operator()<float>(method, 1e-25);
  }
}

TEST_P(HardCases, AScaledMatrixAndAFarGuess) {
  for (const Method method : methods) {
    for (const double unit : {1e-200, 1e200})
      EXPECT_TRUE(
          near(solve_plainly(device(), method, {{4 * unit, unit}, {unit, 3 * unit}}, {6 * unit, 7 * unit}).x,
               {1, 2}, 1e-7));
    EXPECT_TRUE(near(solve_plainly(device(), method, spd, {6, 7}, {1e100, -1e90}).x, {1, 2}, 1e-7));
  }
}

TEST_P(HardCases, ThePreconditionedResidualNeverDecides) {
  const SparseMatrix<double> identity = Triplets::from_dense({{1, 0}, {0, 1}}).on<double>(device());
  const SparseMatrix<double> hiding = Triplets::from_dense({{1, 0}, {0, 1e-12}}).on<double>(device());
  for (const Method method : methods) {
    Vector<double> x;
    const Report report =
        Solver<double>(identity, hiding, {.method = method}).solve(Vector<double>(device(), 2, 1.0), x);
    EXPECT_EQ(report.converged(), static_cast<bool>(near(widened(x), {1, 1}, 1.5e-8))) << report;
  }
}

TEST_P(HardCases, AnImpossibleToleranceStopsSoonWithTheTrueResidual) {
  std::mt19937 random(15);
  const Triplets matrix = random_system(400, false, true, random);
  const Values b = random_values(400, false, random);
  for (const Method method : methods) {
    const Solved solved = solve(device(), matrix, b, {.method = method, .rtol = 1e-30});
    EXPECT_EQ(solved.report.reason, Reason::stagnated);
    EXPECT_NE(solved.report.message.find("precision"), std::string::npos);
    EXPECT_LT(solved.report.iterations, 100);
    EXPECT_GT(solved.report.relative_residual, 1e-18);
    EXPECT_LT(matrix.relative_residual(b, solved.x), 1e-15);
  }
}

TEST_P(HardCases, Breakdowns) {
  const auto bicgstab = [&](const std::vector<Values>& dense, const Values& b) {
    return solve_plainly(device(), Method::bicgstab, dense, b).x;
  };
  EXPECT_TRUE(near(bicgstab({{2, 0, 0}, {1, 3, 0}, {0, 1, 4}}, {2, 0, 0}), {1, -1.0 / 3, 1.0 / 12}, 1e-7));
  EXPECT_TRUE(near(bicgstab({{0, 1}, {1, 0}}, {1, 0}), {0, 1}, 1e-7));
  EXPECT_TRUE(near(bicgstab({{0, 1}, {-1, 0}}, {1, 2}), {-2, 1}, 1e-7));
  for (const Method method : methods) {
    const Solved lucky = solve_plainly(device(), method, {{5, 0}, {0, 5}}, {10, 15});
    EXPECT_EQ(std::pair(lucky.report.converged(), lucky.report.iterations), std::pair(true, std::int64_t{1}));
    EXPECT_TRUE(near(solve_plainly(device(), method, {{-4, -1}, {-1, -3}}, {-6, -7}).x, {1, 2}, 1e-7));
  }
  for (const Values& b : {Values{1, 1}, Values{2, 1}}) {
    const Report report = solve_plainly(device(), Method::cg, {{1, 0}, {0, -1}}, b).report;
    EXPECT_EQ(report.reason, Reason::indefinite);
    EXPECT_NE(report.message.find("indefinite"), std::string::npos);
  }
}

TEST_P(HardCases, SingularSystems) {
  for (const Method method : methods) {
    const Solved consistent = solve_plainly(device(), method, {{2, 0}, {0, 0}}, {2, 0}, {0, 7});
    EXPECT_TRUE(consistent.report.converged());
    EXPECT_TRUE(near(consistent.x, {1, 7}, 1e-12));
    for (const Solved& none : {solve_plainly(device(), method, {{2, 0}, {0, 0}}, {2, 1}),
                               solve_plainly(device(), method, {{0, 0}, {0, 0}}, {2, 1})}) {
      EXPECT_FALSE(none.report.converged());
      EXPECT_LE(none.report.relative_residual, 1);
      EXPECT_LT(none.report.iterations, 200) << none.report;
    }
  }
}

TEST_P(HardCases, NanAndInfAreRefusedWithTheirPosition) {
  for (const double bad : {nan, inf}) {
    EXPECT_TRUE(refuses(
        [&] {
          solve_plainly(device(), Method::cg, {{4, 1}, {bad, 3}}, {1, 1});
        },
        {"row 1, column 0"}));
    EXPECT_TRUE(refuses(
        [&] {
          solve_plainly(device(), Method::cg, spd, {1, bad});
        },
        {"b holds", "position 1"}));
    EXPECT_TRUE(refuses(
        [&] {
          solve_plainly(device(), Method::cg, {{1, 0}, {1, 0}}, {1, 1}, {0, bad});
        },
        {"guess", "position 1"}));
  }
}

TEST_P(HardCases, JacobiWithNoDiagonalIsAReport) {
  const Report report =
      solve(device(), Triplets::from_dense({{2, 1}, {1, 0}}), {4, 1}, {.precond = Precond::jacobi}).report;
  EXPECT_EQ(std::tuple(report.reason, report.precond, report.relative_residual),
            std::tuple(Reason::zero_pivot, Precond::jacobi, 1.0));
  EXPECT_NE(report.message.find("row 1"), std::string::npos);
}

TEST_P(HardCases, TheCapHoldsAndLeavesNoStatusBehind) {
  std::mt19937 random(16);
  const Triplets matrix = random_system(100, false, true, random);
  const Values b = random_values(100, false, random);
  for (const Method method : methods) {
    for (const int cap : {0, 1, 4, 9}) {
      const Solver<double> solver(matrix.on<double>(device()),
                                  {.method = method, .rtol = 1e-14, .max_iters = cap, .restart = 3});
      std::vector<Values> answers;
      for (const double factor : {1.0, 0.0, 1.0}) {
        Vector<double> x;
        const Report report = solver.solve(Vector<double>(device(), narrowed<double>(b)) * factor, x);
        EXPECT_EQ(report.reason, factor == 0 ? Reason::converged : Reason::max_iters);
        EXPECT_EQ(report.iterations, factor * cap);
        answers.push_back(widened(x));
      }
      EXPECT_EQ(answers[0], answers[2]);
    }
  }
}

}  // namespace
}  // namespace spargo::test
