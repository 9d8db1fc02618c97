// Boundary rows, scales and rounding, as assembly leaves them.

#include "assembled.hpp"
#include "core/log.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Assembled);

struct Answer {
  Report report;
  Values x;
};

template <class T = double>
Answer answer_of(const Solver<T>& solver, const Device& device, const Values& b, Mode mode = Mode::plain) {
  Vector<T> x;
  const Report report = solver.solve(Vector<T>(device, narrowed<T>(b)), x, mode);
  return {report, widened(x)};
}

template <class T = double>
Answer answer_of(const Device& device, const Triplets& matrix, const Values& b, const Options& options = {}) {
  return answer_of(Solver<T>(matrix.on<T>(device), options), device, b);
}

/// Collects the library's warnings while it lives.
struct Warnings {
  Warnings() {
    heard.clear();
    detail::set_warning_handler([](const std::string& text) { heard.push_back(text); });
  }
  ~Warnings() { detail::set_warning_handler(nullptr); }

  static inline std::vector<std::string> heard;
};

/// Each plan takes seconds to compile on PoCL.
std::vector<Options> named_plans(const Device& device) {
  std::vector<Options> plans = {{.method = Method::cg, .precond = Precond::jacobi},
                                {.method = Method::bicgstab, .precond = Precond::none}};
  if (device.name().starts_with("opencl")) return plans;
  plans.insert(plans.end(), {{.method = Method::cg, .precond = Precond::none},
                             {.method = Method::cg, .precond = Precond::amg, .amg = {.coarse_size = 20}},
                             {.method = Method::cg, .precond = Precond::ic0},
                             {.method = Method::minres, .precond = Precond::jacobi},
                             {.method = Method::gmres, .precond = Precond::ilu0},
                             {.method = Method::gmres, .precond = Precond::block_jacobi},
                             {.method = Method::jacobi},
                             {.method = Method::direct}});
  return plans;
}

std::string name_of(const Options& plan) {
  return fmt::format("{} with {}", to_string(plan.method), to_string(plan.precond));
}

TEST_P(Assembled, BoundaryRowsOfAnyScaleGiveTheRightXInTheIterationsOfTheInterior) {
  const Conduction unit = conduction(14), tiny = conduction(14, 1e-12), negative = conduction(14, -1e11);
  Values inner_field;
  for (std::size_t i = 0; i < unit.field.size(); ++i)
    if (!unit.on_edge[i]) inner_field.push_back(unit.field[i]);
  const Triplets interior = interior_of(unit);
  for (const Options& plan : named_plans(device())) {
    SCOPED_TRACE(name_of(plan));
    const auto usual = answer_of(device(), interior, interior.times(inner_field), plan).report.iterations;
    for (const Triplets& matrix : {with_penalty(unit, 1e10), with_penalty(unit, 1e30),
                                   with_identity_rows(tiny), with_identity_rows(negative)}) {
      const Values b = matrix.times(unit.field);
      const auto [report, x] = answer_of(device(), matrix, b, plan);
      EXPECT_TRUE(report.converged() && report.warning.empty()) << report;
      EXPECT_TRUE(near(x, unit.field, 1e-5));
      EXPECT_LE(scaled_residual(matrix, b, x), 1e-7);
      EXPECT_LE(report.iterations, 1.5 * usual + 3);
    }
  }
  const Triplets small = Triplets::from_dense({{1e10, 0, 0}, {-1, 4, -1}, {0, -1, 4}});
  for (const Options& plan : named_plans(device()))
    EXPECT_TRUE(near(answer_of(device(), small, {1e10, 4, 10}, plan).x, {1, 2, 3}, 1e-6));
}

TEST_P(Assembled, FixedRowsWorkInEveryTypeAndMode) {
  const Conduction problem = conduction(8, 1e-9, 10);
  const auto check = [&]<class T>() {
    Triplets matrix = with_identity_rows(problem);
    if (detail::is_complex_v<T>)
      for (Complex& value : matrix.value) value *= Complex(1, 0.5);
    const Solver<T> solver(matrix.on<T>(device()), {.precond = Precond::jacobi});
    EXPECT_EQ(solver.method(), detail::is_complex_v<T> ? Method::cocg : Method::cg);
    for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
      const Values b = matrix.times(problem.field, mode);
      const auto [report, x] = answer_of(solver, device(), b, mode);
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_TRUE(near(x, problem.field, sizeof(Real<T>) == 8 ? 1e-5 : 1e-2));
    }
  };
  GetParam() == std::string("opencl") ? check.operator()<double>() : for_each_type(check);
}

TEST_P(Assembled, RowsOfRandomScalesAreAllSolved) {
  for (int seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const bool symmetric = seed % 2 == 0;
    Triplets matrix = random_system(60, false, symmetric, random);
    const Values exponents = random_values(60, false, random), wanted = random_values(60, false, random);
    for (std::size_t k = 0; k < matrix.value.size(); ++k)
      matrix.value[k] *=
          std::pow(10.0, symmetric ? 2 * (exponents[matrix.row[k]] + exponents[matrix.column[k]]).real()
                                   : 12 * exponents[matrix.row[k]].real());
    const Values b = matrix.times(wanted);
    for (const Options& plan : named_plans(device())) {
      const bool needs_symmetry = plan.method == Method::cg || plan.method == Method::minres;
      if ((needs_symmetry && !symmetric) || plan.precond == Precond::none) continue;
      SCOPED_TRACE(name_of(plan));
      const auto [report, x] = answer_of(device(), matrix, b, plan);
      EXPECT_TRUE(report.converged() && report.warning.empty()) << report;
      EXPECT_LE(matrix.relative_residual(b, x), 1.01e-8);
      EXPECT_LE(scaled_residual(matrix, b, x), 1.01e-7);
    }
  }
}

TEST_P(Assembled, ACapOrAMonitorThatLeavesSmallRowsUnsolvedWarns) {
  const Conduction problem = conduction(14);
  const Triplets matrix = with_penalty(problem, 1e30);
  const auto stop = [](const Progress& now) { return now.iterations == 2; };
  for (const Options& options :
       {Options{.method = Method::cg, .precond = Precond::jacobi, .max_iters = 2},
        Options{.method = Method::cg, .precond = Precond::jacobi, .monitor = stop}}) {
    const Warnings warnings;
    const Report report = answer_of(device(), matrix, matrix.times(problem.field), options).report;
    EXPECT_EQ(std::tuple(report.reason, report.iterations), std::tuple(Reason::converged, 2));
    EXPECT_EQ(Warnings::heard, std::vector{report.warning});
    EXPECT_NE(report.warning.find("x may be wrong"), std::string::npos);
  }
}

TEST_P(Assembled, TheEliminationDoesNotShow) {
  const Conduction problem = conduction(10, 1e-6);
  const Triplets matrix = with_identity_rows(problem);
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Values b = matrix.times(problem.field);
  const Solver<double> direct(A, {.method = Method::direct});
  for (const Mode mode : {Mode::plain, Mode::transposed})
    EXPECT_TRUE(
        near(applied(direct.preconditioner(), matrix.times(problem.field, mode), mode), problem.field, 1e-9));
  const Operator<double> jacobi = Solver<double>(A, {.precond = Precond::jacobi}).preconditioner();
  EXPECT_TRUE(near(applied(jacobi, widened(A.diagonal())), Values(b.size(), 1), 1e-15));

  // The caller's own inverse of the whole matrix is still exact.
  const Solver<double> custom(A, direct.inverse(), {.method = Method::gmres});
  EXPECT_EQ(answer_of(custom, device(), b).report.iterations, 1);

  Vector<double> x(device(), narrowed<double>(problem.field));
  EXPECT_EQ(direct.solve(Vector<double>(device(), narrowed<double>(b)), x).iterations, 0);
  EXPECT_EQ(widened(x), problem.field);
  const Gradient<double> gradient = Pullback<double>(direct, A.pattern(), x).gradient(x);
  EXPECT_LT(matrix.relative_residual(problem.field, widened(gradient.b), Mode::transposed), 1e-8);
}

TEST_P(Assembled, EachUpdateFindsTheFixedRowsAfresh) {
  Conduction problem = conduction(10, 1e-12);
  const std::vector<bool> edge = problem.on_edge;
  const Precond precond = GetParam() == std::string("opencl") ? Precond::jacobi : Precond::amg;
  for (const Reuse reuse : {Reuse::nothing, Reuse::structure, Reuse::everything}) {
    Solver<double> solver(with_penalty(problem, 1e-12).on<double>(device()),
                          {.precond = precond, .amg = {.coarse_size = 10}});
    for (const int period : {7, 7, 3, 1000}) {
      for (std::size_t i = 0; i < edge.size(); ++i) problem.on_edge[i] = edge[i] || i % period == 1;
      const Triplets matrix = with_identity_rows(problem);  // On a part of the first pattern.
      solver.update(matrix.on<double>(device()), reuse);
      const auto [report, x] = answer_of(solver, device(), matrix.times(problem.field));
      EXPECT_EQ(std::pair(report.reason, report.method), std::pair(Reason::converged, Method::cg));
      EXPECT_TRUE(near(x, problem.field, 1e-5));
    }
  }
}

TEST_P(Assembled, ABarrierTermIsNoBoundaryValue) {
  // Without the first unknown, the two constraints would be the same.
  const Triplets kkt = Triplets::from_dense({{1e8, 0, 1, 0}, {0, 1, 1, 1}, {1, 1, 0, 0}, {0, 1, 0, 0}});
  const auto [report, x] = answer_of(device(), kkt, kkt.times({1, 2, 3, 4}), {.precond = Precond::ilut});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(scaled_residual(kkt, kkt.times({1, 2, 3, 4}), x), 1e-7);
}

TEST_P(Assembled, SymmetryIsFoundToWithinRoundingOrDeclared) {
  const auto method_for = [&](const Triplets& matrix, Symmetry symmetry = Symmetry::automatic) {
    return Solver<double>(matrix.on<double>(device()), {.precond = Precond::jacobi, .symmetry = symmetry})
        .method();
  };
  const Triplets stiffness = interior_of(conduction(12, 0.7, 1000));
  ASSERT_FALSE(stiffness.on<double>(device()).is_symmetric(1e-6));
  EXPECT_EQ(method_for(stiffness), Method::cg);
  EXPECT_EQ(method_for(stiffness, Symmetry::hermitian), Method::cg);
  EXPECT_EQ(method_for(stiffness, Symmetry::general), Method::gmres);
  EXPECT_EQ(method_for(Triplets::from_dense({{2, 1e-17}, {0, 2}}), Symmetry::symmetric), Method::cg);
  // The smaller of the two rows decides.
  const Triplets uneven = Triplets::from_dense({{1e5, 1 + 1e-11}, {1, 2}});
  EXPECT_EQ(method_for(uneven), Method::gmres);
  EXPECT_TRUE(refuses([&] { method_for(uneven, Symmetry::symmetric); }, {"symmetry is symmetric", "row 1"}));
  if (GetParam() == std::string("opencl")) return;

  const SparseMatrix<Complex> wave =
      Triplets::from_dense({{{3, 1}, {1, 1}}, {{1, 1}, 4}}).on<Complex>(device());
  EXPECT_NO_THROW(Solver<Complex>(wave, {.symmetry = Symmetry::symmetric}));
  EXPECT_TRUE(refuses([&] { Solver<Complex>(wave, {.symmetry = Symmetry::hermitian}); }, {"conjugate"}));

  const auto solved_as_hermitian = [&](const std::vector<Values>& dense) {
    const SparseMatrix<double> A = Triplets::from_dense(dense).on<double>(device());
    const Operator<double> op(device(), 2, 2, [A](const Vector<double>& x, Vector<double>& y) { y = A * x; });
    return answer_of(Solver<double>(op, {.symmetry = Symmetry::hermitian}), device(), {1, 1}).report;
  };
  EXPECT_EQ(solved_as_hermitian({{4, 1}, {1, 3}}).method, Method::cg);
  const Report indefinite = solved_as_hermitian({{1, 0}, {0, -1}});
  EXPECT_EQ(std::pair(indefinite.reason, indefinite.method), std::pair(Reason::converged, Method::minres));
  EXPECT_TRUE(refuses(
      [&] {
        solved_as_hermitian({{4, 1}, {2, 3}});
      },
      {"symmetry is hermitian", "test vectors"}));
}

TEST_P(Assembled, ANodeWithNoEdgesChangesNoPlanAndKeepsItsGuess) {
  const Triplets grid = generated("poisson2d:12");
  Triplets alone = grid;
  alone.rows = alone.cols = grid.rows + 1;
  const Report usual = answer_of(device(), grid, Values(grid.rows, 1), {.method = Method::cg}).report;
  const Solver<double> solver(alone.on<double>(device()), {.method = Method::cg});
  for (const double source : {0, 5}) {
    Vector<double> b(device(), alone.rows, 1.0), x(device(), alone.rows);
    b.slice(grid.rows, 1, 1) = source;
    x.slice(grid.rows, 1, 1) = 7;
    const Report report = solver.solve(b, x);
    EXPECT_EQ(std::tuple(report.precond, report.attempts.size(), x.to_host().back()),
              std::tuple(usual.precond, 1U, 7.0));
    EXPECT_NEAR(report.iterations, usual.iterations, 1);
    EXPECT_NEAR(report.residual, source, 1e-6);
    EXPECT_EQ(report.converged(), source == 0);
    EXPECT_EQ(report.message.find("row 144") != std::string::npos, source != 0) << report;
  }
}

TEST_P(Assembled, TheNodesOfElasticityAreFoundWithoutItsZeros) {
  if (GetParam() == std::string("opencl")) GTEST_SKIP() << "PoCL takes a minute to compile it";
  const Triplets full = generated("elasticity3d:7");
  Triplets dropped{full.rows, full.cols};
  for (std::size_t k = 0; k < full.value.size(); ++k)
    if (std::abs(full.value[k]) > 1e-13) dropped.add(full.row[k], full.column[k], full.value[k]);
  ASSERT_LT(dropped.value.size(), full.value.size());
  const auto report_for = [&](const Triplets& matrix) {
    return answer_of(device(), matrix, seeded(matrix.rows), {.precond = Precond::amg}).report;
  };
  const Report usual = report_for(full), report = report_for(dropped);
  EXPECT_EQ(report.attempts.at(0).note, usual.attempts.at(0).note);
  EXPECT_NEAR(report.iterations, usual.iterations, 3);
  for (const char* scalar : {"box27:6", "aniso2d:24"})
    EXPECT_NE(report_for(generated(scalar)).attempts.at(0).note.find("nodes of 1 row"), std::string::npos);
}

TEST_P(Assembled, ADenseRowCostsAFewIterationsAndLittleMemory) {
  const Triplets grid = generated("poisson2d:40");
  for (const Precond precond : {Precond::amg, Precond::iluk}) {
    const auto cost_of = [&](const Triplets& matrix) {
      const std::size_t before = device().memory().in_use;
      const Solver<double> solver(matrix.on<double>(device()), {.precond = precond});
      const Report report = answer_of(solver, device(), seeded(matrix.rows)).report;
      EXPECT_TRUE(report.converged()) << report;
      return std::pair(report.iterations, device().memory().in_use - before);
    };
    const auto [usual_iterations, usual_bytes] = cost_of(grid);
    for (const bool in_front : {true, false}) {
      const auto [iterations, bytes] = cost_of(bordered(grid, in_front));
      EXPECT_LE(iterations, usual_iterations + 8);
      EXPECT_LE(bytes, 2 * usual_bytes);
    }
  }
}

TEST_P(Assembled, TheDefaultToleranceAloneIsWaivedWhereXHasSettled) {
  const Conduction stiff = conduction(14, 1e11);
  const Triplets matrix = with_identity_rows(stiff);
  const Values edge(stiff.on_edge.begin(), stiff.on_edge.end());
  Options options{.method = Method::cg, .precond = Precond::jacobi, .history = true};
  const auto [report, x] = answer_of(device(), matrix, edge, options);
  EXPECT_TRUE(report.converged() && report.message.find("settled") != std::string::npos) << report;
  EXPECT_GT(report.relative_residual, 1e-8);
  EXPECT_LT(report.error_estimate.value_or(1), 1e-12);
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  EXPECT_TRUE(near(x, Values(x.size(), 1), 1e-12));

  options.rtol = 1e-8;
  const Report strict = answer_of(device(), matrix, edge, options).report;
  EXPECT_TRUE(!strict.converged() && strict.at_precision);
  EXPECT_EQ(strict.message.find("singular"), std::string::npos) << strict;
  if (GetParam() == std::string("opencl")) return;

  const Triplets grid = generated("poisson2d:100");
  const Values ones(grid.rows, 1), right = answer_of(device(), grid, ones, {.rtol = 1e-11}).x;
  for (const Options& plan : {Options{}, Options{.precond = Precond::amg},
                              Options{.method = Method::gmres, .precond = Precond::ilu0}}) {
    const Answer single = answer_of<float>(device(), grid, ones, plan);
    EXPECT_TRUE(single.report.converged()) << single.report;
    EXPECT_TRUE(near(single.x, right, 30 * single.report.error_estimate.value_or(0)));
    EXPECT_TRUE(near(single.x, right, 1e-4));
  }
  // A singular system's huge x never settles.
  const Triplets floating = conduction(8).stiffness;
  for (const Method method : {Method::automatic, Method::direct, Method::cg})
    EXPECT_FALSE(
        answer_of(device(), floating, Values(floating.rows, 1), {.method = method}).report.converged());
}

TEST_P(Assembled, ASettledXIsRightEvenWhereTheResidualsRoundingHasABias) {
  int waived = 0;
  for (int seed = 0; seed < 40; ++seed) {
    // A grid that is barely grounded, with values that single precision holds exactly.
    Triplets matrix{225, 225};
    const Values weights = seeded(2 * 225, false, seed);
    for (int k = 0; k < 2 * 225; ++k) {
      const int i = k / 2, j = k % 2 ? i + 1 : i + 15;
      const double weight = 1 + std::round(256 * weights[k].real()) / 512;
      if (j >= 225) continue;
      for (const auto& [row, column] : {std::pair{i, j}, {j, i}}) {
        matrix.add(row, row, weight);
        matrix.add(row, column, -weight);
      }
    }
    matrix.add(0, 0, std::ldexp(1.0, -8 - seed % 12));
    const Values b = seeded(225, false, seed + 100),
                 right = answer_of(device(), matrix, b, {.method = Method::direct}).x;
    const auto [report, x] =
        answer_of<float>(device(), matrix, b, {.method = seed % 2 ? Method::cg : Method::direct});
    if (!report.converged() || !report.error_estimate) continue;
    ++waived;
    // The estimate is low by as much as b is orthogonal to the constant, but x is within what counts as
    // settled.
    EXPECT_TRUE(near(x, right, std::clamp(100 * *report.error_estimate, 1e-5, 1e-3))) << seed;
  }
  EXPECT_GT(waived, 10);
}

TEST_P(Assembled, AWrongNullSpaceIsRefusedBesideHugeCoefficients) {
  const SparseMatrix<double> stiff = with_identity_rows(conduction(6, 1e11)).on<double>(device());
  EXPECT_TRUE(refuses([&] { Solver<double>(stiff, {.null_space = Vector<double>(device(), 36, 1.0)}); },
                      {"does not map"}));
}

TEST_P(Assembled, APenaltyTermMayOutweighTheSideInTheTranspose) {
  // Row 1 counts as a penalty row. In the transpose its small entry meets x[1] = 1e8.
  const Triplets matrix = Triplets::from_dense(
      {{1, 0, 0, 0, 0.5}, {5e-7, 1, 0, 0, 0}, {0, -1, 1, 0, 0}, {0, 0, -1e8, 1, 0}, {0.5, 0, 0, 0, 1}});
  const Solver<double> solver(matrix.on<double>(device()),
                              {.method = Method::gmres, .precond = Precond::ilu0, .rtol = 1e-6});
  const Vector<double> b(device(), 5, 1.0);
  Vector<double> x(device(), 5, 0.0);
  EXPECT_TRUE(solver.solve(b, x, Mode::transposed).converged());
}

TEST_P(Assembled, AFailedInverseOrDerivativeWarns) {
  const SparseMatrix<double> A = Triplets::from_dense({{1, 1}, {1, 1}}).on<double>(device());
  const Solver<double> solver(A, {.method = Method::direct});
  const Vector<double> side(device(), std::vector{1.0, 0.0});
  const Warnings warnings;
  EXPECT_TRUE(near(applied(solver.inverse(), {1, 0}), {0.5, 0}, 1e-12));  // It has the least residual.
  EXPECT_FALSE(Pullback<double>(solver, A.pattern(), side).gradient(side).report.converged());
  ASSERT_EQ(Warnings::heard.size(), 2);
  EXPECT_NE(Warnings::heard[0].find("inverse()"), std::string::npos);
  EXPECT_NE(Warnings::heard[1].find("gradient"), std::string::npos);
}

TEST_P(Assembled, GmresTakesItsBasisAsItNeedsIt) {
  const Triplets grid = generated("poisson2d:30");
  const auto cost_of = [&](double rtol) {
    const std::size_t before = device().memory().in_use;
    const Solver<double> solver(
        grid.on<double>(device()),
        {.method = Method::gmres, .precond = Precond::jacobi, .rtol = rtol, .restart = 900});
    const Report report = answer_of(solver, device(), seeded(grid.rows)).report;
    EXPECT_TRUE(report.converged());
    const std::size_t triangle = 900 * 901 / 2;
    return std::pair<double, double>(report.iterations,
                                     ((device().memory().in_use - before) / 8 - triangle) / grid.rows);
  };
  for (const double rtol : {0.1, 1e-8}) {
    const auto [iterations, vectors] = cost_of(rtol);
    EXPECT_LT(iterations, 110);  // With restarts it takes more.
    EXPECT_LT(vectors, 4 * iterations + 40);
  }
}

}  // namespace
}  // namespace spargo::test
