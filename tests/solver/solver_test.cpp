#include "device/array.hpp"
#include "support.hpp"

#include <thread>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Solvers);

void expect_random_solves(const Device& device, Method method) {
  for_each_type([&]<class T>() {
    std::mt19937 random(10);
    for (const int rows : {90, 3000}) {
      const Triplets matrix = random_system(rows, detail::is_complex_v<T>,
                                            method == Method::cg || method == Method::minres, random);
      const Solver<T> solver(matrix.on<T>(device), {.method = method, .restart = 7});
      for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
        const Values b = random_values(rows, detail::is_complex_v<T>, random);
        Vector<T> x(device, narrowed<T>(random_values(rows, detail::is_complex_v<T>, random)));
        const Report report = solver.solve(Vector<T>(device, narrowed<T>(b)), x, mode);
        ASSERT_TRUE(report.converged()) << report;
        const double residual = matrix.relative_residual(b, widened(x), mode);
        EXPECT_LT(residual, sizeof(Real<T>) == 8 ? 1e-8 : 1.05e-5);
        EXPECT_NEAR(report.relative_residual, residual, 10 * epsilon<T>);
        EXPECT_LT(report.iterations, 40);
        EXPECT_EQ(std::tuple(report.method, report.precond, report.device),
                  std::tuple(method, Precond::jacobi, device.name()));
      }
    }
  });
}

TEST_P(Solvers, Cg) { expect_random_solves(device(), Method::cg); }
TEST_P(Solvers, Bicgstab) { expect_random_solves(device(), Method::bicgstab); }
TEST_P(Solvers, Minres) { expect_random_solves(device(), Method::minres); }
TEST_P(Solvers, Gmres) { expect_random_solves(device(), Method::gmres); }

TEST_P(Solvers, AMatrixWithKEigenvaluesTakesKIterations) {
  Triplets matrix{200, 200};
  for (int i = 0; i < 200; ++i) matrix.add(i, i, 1 + i % 11);
  for (const Method method : {Method::cg, Method::gmres, Method::minres}) {
    Vector<double> x;
    const Solver<double> solver(matrix.on<double>(device()), {.method = method, .precond = Precond::none});
    EXPECT_EQ(solver.solve(Vector<double>(device(), 200, 1.0), x).iterations, 11);
  }
}

TEST_P(Solvers, CallbacksServeAsMatrixAndPreconditioner) {
  std::mt19937 random(11);
  const Triplets matrix = random_system(300, false, true, random);
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Vector<double> b(device(), 300, 1.0), diagonal = A.diagonal();
  int products = 0;
  const Operator<double> product(device(), 300, 300, [&](const Vector<double>& x, Vector<double>& y) {
    ++products;
    y = A * x;
  });
  const Operator<double> scaling(device(), 300, 300,
                                 [&](const Vector<double>& x, Vector<double>& y) { y = x / diagonal; });
  for (const Method method : methods) {
    Vector<double> x, direct;
    products = 0;
    const Report report = Solver<double>(product, scaling, {.method = method}).solve(b, x);
    EXPECT_EQ(report.precond, Precond::custom);
    EXPECT_LT(matrix.relative_residual(widened(b), widened(x)), 1e-8);
    EXPECT_EQ(report.iterations, Solver<double>(A, {.method = method}).solve(b, direct).iterations);
    EXPECT_EQ(products, 2 + report.iterations * (method == Method::bicgstab ? 2 : 1));
  }
  EXPECT_TRUE(
      refuses([&] { return Solver<double>(product, {.precond = Precond::jacobi}); }, {"sparse matrix"}));
}

TEST_P(Solvers, GmresIsFlexibleAndSurvivesAThrowingCallback) {
  std::mt19937 random(12);
  const Triplets matrix = random_system(300, false, false, random);
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Vector<double> b(device(), 300, 1.0);
  const Operator<double> inner = Solver<double>(A, {.max_iters = 3}).inverse();
  int calls = 0;
  const Solver<double> outer(
      A, Operator<double>(device(), 300, 300, [&](const Vector<double>& x, Vector<double>& y) {
        if (++calls == 2) throw std::logic_error("once");
        inner.apply(x, y);
      }));
  Vector<double> x;
  EXPECT_THROW(outer.solve(b, x), std::logic_error);
  EXPECT_LE(outer.solve(b, x).iterations, 8);
  EXPECT_LT(matrix.relative_residual(widened(b), widened(x)), 1e-8);
}

TEST_P(Solvers, EachColumnHasItsOwnStatus) {
  const Solver<double> solver(Triplets::from_dense({{2, 0}, {0, 0}}).on<double>(device()));
  const DenseMatrix<double> b(device(), 2, 3, std::vector<double>{2, 1, 4, 0, 0, 0});
  DenseMatrix<double> x(device(), 2, 3, 5.0);
  const std::vector<Report> reports = solver.solve(b, x);
  ASSERT_EQ(reports.size(), 3U);
  EXPECT_FALSE(reports[0].converged());
  EXPECT_TRUE(reports[1].converged() && reports[2].converged());
  EXPECT_TRUE(near(widened(x.column(1).to_host()), {2, 5}, 1e-12));
  EXPECT_EQ(x.column(2).to_host(), std::vector(2, 0.0));
}

TEST_P(Solvers, SeesNewValuesOnlyAtUpdate) {
  const auto diagonal_pattern = [&] { return Pattern::from_coo(device(), 2, 2, {0, 1}, {0, 1}); };
  SparseMatrix<double> A(diagonal_pattern(), {1, 2});
  Solver<double> solver(A);
  const auto expect = [&](const Values& solution, const Values& preconditioned) {
    Vector<double> x(device(), 2, 8.0), z;
    solver.preconditioner().apply(x, z);
    EXPECT_EQ(widened(z), preconditioned);
    EXPECT_TRUE(solver.solve(x, x).converged());
    EXPECT_TRUE(near(widened(x), solution, 1e-12));
  };
  A.set_values({4, 1});
  expect({8, 4}, {8, 4});
  solver.update(A, Reuse::everything);
  expect({2, 8}, {8, 4});
  solver.update(A, Reuse::structure);
  expect({2, 8}, {2, 8});
  solver.update(SparseMatrix<double>(diagonal_pattern(), {8, 8}), Reuse::nothing);
  expect({1, 1}, {1, 1});

  const SparseMatrix<double> other(Pattern::from_coo(device(), 2, 2, {0, 1}, {1, 0}), {1, 1});
  EXPECT_TRUE(refuses([&] { solver.update(other); }, {"pattern"}));
  A.set_values({1, nan});
  EXPECT_TRUE(refuses([&] { solver.update(A); }, {"row 1, column 1"}));
  expect({1, 1}, {1, 1});
}

TEST_P(Solvers, EightThreadsShareOneSolverAndGetTheSameBits) {
  std::mt19937 random(13);
  const Triplets matrix = random_system(2000, false, true, random);
  const Solver<double> solver(matrix.on<double>(device()), {.rtol = 1e-12});
  const Vector<double> b(device(), 2000, 1.0);
  std::vector<std::vector<double>> answers(8);
  std::vector<std::thread> threads;
  threads.reserve(answers.size());
  for (std::size_t k = 0; k < answers.size(); ++k) {
    threads.emplace_back([&, k] {
      Vector<double> x(k % 2 ? device() : device().on(Stream(device())), 2000);
      for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(solver.solve(b, x = 0.0).converged());
      answers[k] = x.to_host();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_LT(matrix.relative_residual(widened(b), widened(answers[0])), 1.1e-12);
  for (const auto& answer : answers) EXPECT_TRUE(answer == answers[0]);
}

TEST_P(Solvers, MemoryIsBoundedAndASecondSolveAllocatesNone) {
  detail::Pool& pool = detail::Access::queue(device())->context().pool();
  for (const char* source : {"gallery:cloud:24", "gallery:star7:32"}) {
    const Csr<double> csr = read_matrix<double>(Device("cpu"), source).to_csr();
    const std::int64_t n = std::ssize(csr.row_offsets) - 1;
    const std::size_t before = pool.use().in_use, csr_bytes = 12 * csr.values.size() + 8 * n;
    pool.reset_peak();
    const SparseMatrix<double> A(Pattern::from_csr(device(), n, n, csr.row_offsets, csr.columns), csr.values);
    const Vector<double> b(device(), n, 1.0);
    Vector<double> x;
    for (const Method method : methods) {
      const Solver<double> solver(A, {.method = method, .precond = Precond::jacobi, .max_iters = 40});
      solver.solve(b, x);
      if (method == Method::cg) {
        EXPECT_LT(pool.use().peak - before, csr_bytes * 22 / 10 + 7 * sizeof(double) * n);
      }
      const std::size_t allocations = pool.device_allocations();
      solver.solve(b, x = 0.0);
      EXPECT_EQ(pool.device_allocations(), allocations);
    }
  }
}

TEST_P(Solvers, ProgressIsReported) {
  std::vector<Progress> seen;
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:star7:12");
  Vector<double> x;
  const Report report = Solver<double>(A, {.precond = Precond::jacobi,
                                           .progress = [&](const Progress& now) { seen.push_back(now); }})
                            .solve(Vector<double>(device(), A.rows(), 1e6), x);
  ASSERT_GT(seen.size(), 2U);
  EXPECT_EQ(seen.back().iterations, report.iterations);
  EXPECT_NEAR(seen.back().relative_residual, report.relative_residual, 1e-10);
}

TEST_P(Solvers, MisuseIsRefused) {
  const SparseMatrix<double> S = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  const auto make = [&](const Options& options) { return Solver<double>(S, options); };
  EXPECT_TRUE(refuses([&] { make({.rtol = -1}); }, {"rtol"}));
  EXPECT_TRUE(refuses([&] { make({.atol = nan}); }, {"atol"}));
  EXPECT_TRUE(refuses([&] { make({.max_iters = -1}); }, {"max_iters"}));
  EXPECT_TRUE(refuses([&] { make({.restart = 0}); }, {"restart"}));
  EXPECT_TRUE(refuses(
      [&] {
        return Solver<double>(Triplets::from_dense({{1, 2, 3}}).on<double>(device()));
      },
      {"1 x 3"}));
  Vector<double> two(device(), 2, 1.0), three(device(), 3);
  EXPECT_TRUE(refuses([&] { make({}).solve(three, two); }, {"b has length 3"}));
  EXPECT_TRUE(refuses([&] { make({}).solve(two, three); }, {"x has length 3"}));
}

}  // namespace
}  // namespace spargo::test
