// Columns that are solved together. Under a named plan each must get the bits that it gets alone.

#include "assembled.hpp"
#include "device/backend.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Panels);

/// Among ordinary columns: a zero, a huge and a tiny one, and a spike.
template <class T>
DenseMatrix<T> mixed_columns(const Device& device, int rows, int count, Order order = Order::column_major) {
  const double huge = epsilon<T> < 1e-10 ? 1e200 : 1e25;
  DenseMatrix<T> B(device, rows, count, order);
  for (int j = 0; j < count; ++j) {
    Values column = seeded(rows, detail::is_complex_v<T>, j + 1);
    for (int i = 0; i < rows; ++i)
      column[i] *= j == 1 ? 0 : j == 2 ? huge : j == 3 ? 1 / huge : j == 4 && i != rows / 2 ? 0 : 1;
    B.column(j).from_host(narrowed<T>(column));
  }
  return B;
}

template <class T>
std::vector<Report> expect_as_alone(const Solver<T>& solver, DenseMatrix<T>& B, Mode mode = Mode::plain,
                                    Order order = Order::row_major) {
  DenseMatrix<T> X(B.device(), B.rows(), B.cols(), order);
  std::vector<Report> reports = solver.solve(B, X, mode);
  for (int j = 0; j < B.cols(); ++j) {
    SCOPED_TRACE(j);
    Vector<T> x;
    const Report alone = solver.solve(Vector<T>(B.column(j)), x, mode);
    EXPECT_EQ(reports[j].reason, alone.reason) << reports[j];
    EXPECT_EQ(reports[j].iterations, alone.iterations);
    EXPECT_EQ(reports[j].residual, alone.residual);
    EXPECT_EQ(reports[j].history, alone.history);
    EXPECT_TRUE(X.column(j).to_host() == x.to_host());
  }
  return reports;
}

template <class T>
void expect_all_converge_as_alone(const Device& device, const Triplets& matrix, const Options& options,
                                  int count, Mode mode = Mode::plain) {
  DenseMatrix<T> B = mixed_columns<T>(device, matrix.rows, count);
  for (const Report& report : expect_as_alone(Solver<T>(matrix.on<T>(device), options), B, mode))
    EXPECT_TRUE(report.converged()) << report;
}

TEST_P(Panels, MultigridOnAMeshWithBoundaryRows) {
  const Triplets matrix = with_identity_rows(conduction(36, 1e3, 100));
  const Options options{
      .method = Method::cg, .precond = Precond::amg, .history = true, .amg = {.coarse_size = 40}};
  expect_all_converge_as_alone<double>(device(), matrix, options, 7);
}

TEST_P(Panels, GmresRestartsWithIncompleteFactors) {
  const Options options{.method = Method::gmres, .precond = Precond::ilu0, .restart = 6};
  expect_all_converge_as_alone<double>(device(), bordered(generated("convdiff3d:9"), false), options, 8,
                                       Mode::transposed);
}

TEST_P(Panels, EveryMethodInEveryType) {
  for_each_type([&]<class T>() {
    std::mt19937 random(7);
    const Triplets matrix = random_system(1100, detail::is_complex_v<T>, true, random);
    for (const Method method :
         {Method::cg, Method::minres, Method::bicgstab, Method::gmres, Method::jacobi}) {
      SCOPED_TRACE(to_string(method));
      expect_all_converge_as_alone<T>(device(), matrix,
                                      {.method = method, .precond = Precond::jacobi, .history = true}, 7);
    }
  });
  Triplets waves = generated("poisson2d:20");
  for (int i = 0; i < waves.rows; ++i) waves.add(i, i, {-0.5, 0.3});
  expect_all_converge_as_alone<Complex>(device(), waves, {.method = Method::cocg, .precond = Precond::jacobi},
                                        7);
}

TEST_P(Panels, EveryWidthAndLayout) {
  for (const char* name : {"poisson3d:13", "elasticity3d:9", "cloud:13"}) {
    SCOPED_TRACE(name);
    const Triplets matrix = generated(name);
    const Solver<double> solver(matrix.on<double>(device()), {.method = Method::cg, .precond = Precond::amg});
    for (const int count : {2, 3, 5, 14, 37}) {
      DenseMatrix<double> B = mixed_columns<double>(device(), matrix.rows, count,
                                                    count % 2 ? Order::row_major : Order::column_major);
      expect_as_alone(solver, B, Mode::plain, count < 4 ? Order::row_major : Order::column_major);
    }
  }
}

TEST_P(Panels, RowsOfManyPiecesAndLongBases) {
  const Triplets matrix = bordered(generated("poisson2d:140"), true);
  DenseMatrix<double> B = mixed_columns<double>(device(), matrix.rows, 6);
  expect_as_alone(
      Solver<double>(matrix.on<double>(device()),
                     {.method = Method::gmres, .precond = Precond::ssor, .max_iters = 45, .restart = 40}),
      B);
}

TEST_P(Panels, AHardColumnGoesOnWithoutTheOthers) {
  // Two systems side by side. Most columns lie in the easy one, two in the hard one, and one also where CG
  // finds it indefinite.
  constexpr int rows = 600;
  Triplets matrix{rows, rows};
  for (int i = 0; i < rows; ++i) {
    matrix.add(i, i, i < 200 ? 9 : i < 590 ? 2.001 : 0.5);
    if (i == 0 || i == 200 || i == 590) continue;
    matrix.add(i, i - 1, -1);
    matrix.add(i - 1, i, -1);
  }
  DenseMatrix<double> B(device(), rows, 16);
  for (int j = 0; j < 16; ++j) B.column(j).range(j, 100) = 1.0;
  B.column(5).range(250, 300) = 1.0;
  B.column(11).range(300, 590) = 1.0;
  B.column(12).range(590, 597) = 1e3;
  for (const Method method : {Method::cg, Method::minres, Method::bicgstab, Method::jacobi}) {
    SCOPED_TRACE(to_string(method));
    const Options options{.method = method, .precond = Precond::jacobi, .max_iters = 600, .history = true};
    const std::vector<Report> reports =
        expect_as_alone(Solver<double>(matrix.on<double>(device()), options), B);
    EXPECT_TRUE(reports[0].converged() && reports[0].iterations < 20 && reports[5].iterations > 100)
        << reports[5];
    EXPECT_EQ(reports[12].reason == Reason::indefinite, method == Method::cg) << reports[12];
  }
}

TEST_P(Panels, RowsOfUnevenScaleAndANullSpace) {
  Triplets uneven = generated("convdiff3d:7");
  for (std::size_t k = 0; k < uneven.value.size(); ++k)
    uneven.value[k] *= std::pow(10.0, uneven.row[k] % 13 - 6);
  DenseMatrix<double> B(device(), uneven.rows, 6);
  for (int j = 0; j < 6; ++j)
    B.column(j).from_host(narrowed<double>(j % 2 ? seeded(uneven.rows, false, j)
                                                 : uneven.times(seeded(uneven.rows, false, j))));
  for (const Method method : {Method::gmres, Method::bicgstab})
    expect_as_alone(
        Solver<double>(uneven.on<double>(device()), {.method = method, .precond = Precond::jacobi}), B);

  const Triplets floating = conduction(15).stiffness;
  DenseMatrix<double> loads = mixed_columns<double>(device(), floating.rows, 4);
  const Options options{.method = Method::cg,
                        .precond = Precond::jacobi,
                        .null_space = DenseMatrix<double>(device(), floating.rows, 1, 1.0)};
  expect_as_alone(Solver<double>(floating.on<double>(device()), options), loads);
}

TEST_P(Panels, AnInnerSolverOrAFunctionGetsOnlyTheColumnsThatRun) {
  const Triplets matrix = generated("poisson2d:15");
  const SparseMatrix<double> A = matrix.on<double>(device());
  DenseMatrix<double> B = mixed_columns<double>(device(), matrix.rows, 7), X(device(), matrix.rows, 7);
  const Solver<double> inner(A, {.method = Method::cg, .precond = Precond::jacobi, .rtol = 0.1});
  expect_as_alone(Solver<double>(A, inner.inverse(), {.method = Method::gmres}), B);

  std::int64_t calls = 0, iterations = 0;
  const Operator<double> halving(device(), matrix.rows, matrix.rows,
                                 [&](const Vector<double>& x, Vector<double>& y) {
                                   y = 0.5 * x;
                                   ++calls;
                                 });
  const Solver<double> solver(A, halving, {.method = Method::gmres});
  for (const Report& report : solver.solve(B, X)) iterations += report.iterations;
  EXPECT_LT(calls, iterations * 3 / 2);
  expect_as_alone(solver, B);
}

TEST_P(Panels, TheDirectMethodSolvesEachColumn) {
  const Triplets matrix = with_penalty(conduction(20), 1e20);
  DenseMatrix<double> B = mixed_columns<double>(device(), matrix.rows, 7), X(device(), matrix.rows, 7);
  const std::vector<Report> reports =
      Solver<double>(matrix.on<double>(device()), {.method = Method::direct}).solve(B, X);
  for (const int j : {0, 4, 5, 6})
    EXPECT_LT(matrix.relative_residual(widened(B.column(j).to_host()), widened(X.column(j).to_host())), 1e-8);
  for (const Report& report : reports) EXPECT_TRUE(report.converged() && report.iterations <= 1) << report;
}

TEST(PanelsOnHost, AMonitorHearsOfOneColumnAfterTheOther) {
  const Device cpu("cpu");
  std::vector<std::int64_t> heard, expected;
  const Options options{.precond = Precond::jacobi, .monitor = [&](const Progress& progress) {
                          heard.push_back(progress.iterations);
                          return false;
                        }};
  DenseMatrix<double> B = mixed_columns<double>(cpu, 100, 4), X(cpu, 100, 4);
  for (const Report& report : Solver<double>(generated("poisson2d:10").on<double>(cpu), options).solve(B, X))
    for (int k = 1; k <= report.iterations; ++k) expected.push_back(k);
  EXPECT_EQ(heard, expected);
}

TEST(PanelsOnHost, TheyNarrowToStayWithinTheMemoryLimit) {
  const Device cpu("cpu");
  const Triplets matrix = generated("cloud:25");
  const std::size_t vector_bytes = matrix.rows * sizeof(double), usual_limit = cpu.memory().limit;
  DenseMatrix<double> B = mixed_columns<double>(cpu, matrix.rows, 20);
  std::vector<std::size_t> peaks;
  for (const std::size_t vectors : {80, 300, 3000}) {
    const Solver<double> solver(matrix.on<double>(cpu), {.method = Method::cg, .precond = Precond::amg});
    const std::size_t before = cpu.memory().in_use;
    detail::Access::queue(cpu)->context().pool().reset_peak();
    cpu.set_memory_limit(before + vectors * vector_bytes);
    EXPECT_NO_THROW(expect_as_alone(solver, B));
    cpu.set_memory_limit(usual_limit);
    peaks.push_back(cpu.memory().peak - before);
  }
  EXPECT_LT(peaks[0], peaks[1]);
  EXPECT_LT(peaks[1], peaks[2]);
}

}  // namespace
}  // namespace spargo::test
