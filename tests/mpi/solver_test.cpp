#include "mpi/communicator.hpp"
#include "mpi/solving.hpp"
#include "solver/registry.hpp"

namespace spargo::test {
namespace {

TEST(DistributedSolves, RanksMayHoldNothing) {
  const std::vector<std::vector<int>> sizes = {{3}, {0, 3}, {1, 0, 2}, {2, 0, 1, 0}};
  const mpi::Partition rows(MPI_COMM_WORLD, rank_device(),
                            own_rank() < 4 ? sizes[std::min(rank_count(), 4) - 1][own_rank()] : 0);
  const auto T = spread(rows, rows, Triplets::from_dense({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}));
  for (const Precond precond : {Precond::automatic, Precond::amg, Precond::ilut}) {
    Vector<double> x;
    EXPECT_TRUE(Solver<double>(T, {.precond = precond}).solve(spread(rows, {0, 0, 4}), x).converged());
    EXPECT_TRUE(near(whole(x), {1, 2, 3}, 1e-7));
  }
}

TEST(DistributedSolves, EveryMethodTakesTheIterationsOfOneProcess) {
  std::mt19937 random(4);
  for (const Method method : {Method::cg, Method::minres, Method::bicgstab, Method::gmres, Method::jacobi}) {
    const Triplets matrix =
        random_system(300, false, method == Method::cg || method == Method::minres, random);
    const Options options{.method = method, .precond = Precond::jacobi, .restart = 7};
    for (const mpi::Partition& rows : partitions_of(300))
      EXPECT_NEAR(checked_solve(rows, matrix, options).iterations, serial_report(matrix, options).iterations,
                  1);
  }
}

TEST(DistributedSolves, EveryPreconditioner) {
  const Triplets matrix = generated("poisson3d:8");
  for (const Precond precond : detail::registered_preconditioners()) {
    if (precond == Precond::schur || precond == Precond::ams) continue;
    for (const mpi::Partition& rows : partitions_of(512))
      EXPECT_EQ(checked_solve(rows, matrix, {.precond = precond}).precond, precond);
  }
}

TEST(DistributedSolves, ColumnsShareTheirMessagesAndGetTheBitsThatTheyGetAlone) {
  const Triplets matrix = generated("poisson3d:9");
  std::vector<Options> plans = {{.method = Method::cg, .precond = Precond::jacobi}};
  if (!is_abridged())
    plans.insert(plans.end(), {{.method = Method::cg, .precond = Precond::amg, .amg = {.coarse_size = 20}},
                               {.method = Method::gmres, .precond = Precond::ilu0},
                               {.method = Method::bicgstab, .precond = Precond::chebyshev}});
  for (const Options& options : plans) {
    for (const mpi::Partition& rows : partitions_of(729)) {
      const Solver<double> solver(spread(rows, rows, matrix), options);
      DenseMatrix<double> B = mpi::dense_matrix<double>(rows, 8),
                          X = mpi::dense_matrix<double>(rows, 8, Order::row_major);
      for (int j = 1; j < 8; ++j) B.column(j) = spread(rows, seeded(729, false, j));

      const detail::Traffic before = detail::traffic_on(rows);
      const std::vector<Report> reports = solver.solve(B, X);
      const detail::Traffic together = detail::traffic_on(rows);
      for (int j = 0; j < 8; ++j) {
        Vector<double> x;
        EXPECT_EQ(solver.solve(B.column(j), x).iterations, reports[j].iterations);
        EXPECT_TRUE(reports[j].converged() && X.column(j).to_host() == x.to_host()) << reports[j];
      }
      const detail::Traffic apart = detail::traffic_on(rows);
      EXPECT_LE(4 * (together.messages - before.messages), apart.messages - together.messages);
      EXPECT_LE(3 * (together.gathers - before.gathers), apart.gathers - together.gathers);
    }
  }
}

TEST(DistributedSolves, SolversWithinPreconditioners) {
  const Triplets matrix = generated("poisson3d:8");
  for (const Options& inner :
       {Options{.method = Method::direct}, Options{.method = Method::cg, .max_iters = 5}}) {
    for (const mpi::Partition& rows : partitions_of(512)) {
      checked_solve(rows, matrix, {.precond = Precond::schwarz, .schwarz = {.size = 50, .inner = inner}});
      checked_solve(rows, matrix, {.precond = Precond::amg, .amg = {.coarse_solver = inner}});
    }
  }
}

TEST(DistributedSolves, ComplexInEveryMode) {
  std::mt19937 random(5);
  const Triplets matrix = random_system(120, true, false, random);
  for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint})
    for (const mpi::Partition& rows : partitions_of(120))
      checked_solve<std::complex<float>>(rows, matrix,
                                         {.method = Method::bicgstab, .precond = Precond::jacobi}, mode);
}

TEST(DistributedSolves, AutoSeesTheWholeMatrix) {
  // Each rank's own block is symmetric, and the whole is not.
  Triplets matrix = generated("poisson2d:10");
  const mpi::Partition rows = evenly(100);
  const auto method = [&] { return checked_solve(rows, matrix, {.precond = Precond::jacobi}).method; };
  EXPECT_EQ(method(), Method::cg);
  matrix.add(0, 99, -0.5);
  EXPECT_EQ(method(), Method::gmres);
  EXPECT_EQ(checked_solve(rows, matrix, {}).method, Method::direct);
}

TEST(DistributedMultigrid, TakesAboutTheIterationsOfOneProcess) {
  for (const char* name : {"poisson3d:32", "aniso2d:64", "convdiff3d:16"}) {
    const Triplets matrix = generated(name);
    const Report alone = serial_report(matrix, {.precond = Precond::amg});
    for (const mpi::Partition& rows : partitions_of(matrix.rows)) {
      const Report report = checked_solve(rows, matrix, {.precond = Precond::amg});
      EXPECT_LE(report.iterations, 1.25 * alone.iterations + 1) << name;
      EXPECT_EQ(report.levels[0].entries, alone.levels[0].entries);
      EXPECT_LE(report.levels.back().rows, 128);
    }
  }
  const Triplets flow = generated("convdiff3d:10");
  checked_solve(evenly(1000), flow, {.precond = Precond::amg}, Mode::transposed);
}

TEST(DistributedMultigrid, ElasticityAndNewValues) {
  const Triplets matrix = generated("elasticity3d:7");
  const mpi::Partition rows = evenly(matrix.rows, 3);
  std::vector<double> places;
  for (std::int64_t node = rows.first() / 3; node < (rows.first() + rows.size()) / 3; ++node)
    for (const std::int64_t step : {1, 7, 49}) places.push_back(static_cast<int>(node / step % 7));
  Options options{.precond = Precond::amg};
  const std::int64_t without_modes = checked_solve(rows, matrix, options).iterations;
  options.amg.coordinates = DenseMatrix<double>(Device("cpu"), rows.size() / 3, 3, places, Order::row_major);
  EXPECT_LT(checked_solve(rows, matrix, options).iterations, without_modes);
  Options on_last{.precond = Precond::amg};
  const mpi::Partition last(MPI_COMM_WORLD, rank_device(), own_rank() == rank_count() - 1 ? 24 : 0);
  on_last.amg.coordinates =
      DenseMatrix<double>(Device("cpu"), last.size() / 3, 3, narrowed<double>(seeded(last.size())));
  checked_solve(last, generated("elasticity3d:2"), on_last);

  auto A = spread(rows, rows, matrix);
  Solver<double> solver(A, options);
  const Vector<double> b = spread(rows, seeded(matrix.rows));
  Vector<double> x, halved;
  const Report first = solver.solve(b, x);
  A.set_values(2 * Vector<double>(rank_device(), narrowed<double>(dealt(matrix).value)));
  solver.update(A);
  EXPECT_EQ(solver.solve(b, halved).iterations, first.iterations);
  EXPECT_LT(norm2(x - 2 * halved).get(), 1e-6 * norm2(x).get());
}

TEST(DistributedSolves, NullSpace) {
  Triplets ring{600, 600};
  for (int i = 0; i < 600; ++i)
    ring.add(i, i, 2), ring.add(i, (i + 1) % 600, -1), ring.add((i + 1) % 600, i, -1);
  for (const mpi::Partition& rows : partitions_of(600)) {
    const auto A = spread(rows, rows, ring);
    Vector<double> b = spread(rows, seeded(600)), x;
    b -= mean(b);
    Options options{.precond = Precond::amg};
    options.null_space = mpi::vector(rows, 1.0);
    EXPECT_TRUE(Solver<double>(A, options).solve(b, x).converged());
    EXPECT_LT(norm2(b - A * x).get(), 1e-8 * norm2(b).get());
    EXPECT_LT(std::abs(mean(x).get()), 1e-10 * norm_inf(x).get());
  }
}

TEST(DistributedSolves, CallersOperatorsAndAMonitorOnOneRank) {
  const Triplets matrix = generated("poisson2d:12");
  const mpi::Partition rows = evenly(144);
  const auto A = spread(rows, rows, matrix);
  const Vector<double> b = mpi::vector(rows, 1.0);
  const Operator<double> free = mpi::make_operator<double>(rows, [&](const auto& x, auto& y) { y = A * x; });
  const Operator<double> blocks = mpi::per_rank(rows, Solver<double>(A.local_block()).inverse());
  Vector<double> x;
  EXPECT_LT(Solver<double>(free, blocks).solve(b, x).iterations, 20);
  EXPECT_LT(matrix.relative_residual(whole(b), whole(x)), 1e-8);

  Options options{.precond = Precond::jacobi};
  if (own_rank() == rank_count() - 1)
    options.monitor = [](const Progress& now) { return now.iterations == 3; };
  const Report report = Solver<double>(A, options).solve(b, x = 0.0);
  EXPECT_EQ(report.reason, Reason::stopped);
  EXPECT_EQ(report.iterations, 3);
}

TEST(DistributedDerivatives, AJacobianOperatorSpansTheRanks) {
  const Triplets matrix = generated("poisson2d:10");
  for (const mpi::Partition& rows : partitions_of(100)) {
    const auto A = spread(rows, rows, matrix);
    const Vector<double> u = spread(rows, seeded(100)), b = mpi::vector(rows, 1.0);
    const auto function = [&](const DualVector<double>& at, DualVector<double>& f) { f = A * at + exp(at); };
    Vector<double> x;
    EXPECT_TRUE(Solver<double>(jacobian_operator(function, u)).solve(b, x).converged());
    EXPECT_LT(norm2(b - A * x - exp(u) * x).get(), 2e-7);
  }
}

TEST(DistributedDerivatives, ForwardMeetsItsEquationAndAgreesWithReverse) {
  std::mt19937 random(6);
  const Triplets matrix = random_system(80, false, false, random), own = dealt(matrix);
  Triplets slopes = matrix;
  slopes.value = seeded(matrix.value.size(), false, 2);
  const Values b = seeded(80, false, 3), db = seeded(80, false, 4), weights = seeded(80, false, 5);
  for (const mpi::Partition& rows : partitions_of(80)) {
    const auto pattern = mpi::Pattern::from_coo(rows, rows, own.row, own.column);
    const Vector<double> own_slopes(rank_device(), narrowed<double>(dealt(slopes).value));
    DualVector<double> values(Vector<double>(rank_device(), narrowed<double>(own.value)), 2),
        side(spread(rows, b), 2), x;
    values.tangent(0) = own_slopes;
    side.tangent(1) = spread(rows, db);
    const mpi::DualSparseMatrix<double> A(pattern, values);
    const Solver<double> solver(A.value(),
                                {.method = Method::bicgstab, .precond = Precond::jacobi, .rtol = 1e-12});
    EXPECT_TRUE(mpi::solve(solver, A, side, x).converged());
    const Values value = whole<double>(x.value());
    EXPECT_TRUE(near(matrix.times(whole<double>(-x.tangent(0))), slopes.times(value), 1e-10));
    EXPECT_TRUE(near(matrix.times(whole<double>(x.tangent(1))), db, 1e-10));
    const DualVector<double> residual = side - A * x;
    for (int k = 0; k < 2; ++k) EXPECT_LT(norm2(residual.tangent(k)).get(), 1e-9);

    const Vector<double> w = spread(rows, weights);
    const mpi::Pullback<double> back(solver, pattern, x.value());
    const Gradient<double> gradient = back.gradient(w);
    if (!is_abridged()) {
      DenseMatrix<double> of_losses = mpi::dense_matrix<double>(rows, 3);
      of_losses.column(0) = 1.0;
      of_losses.column(2) = w;
      EXPECT_TRUE(near(whole(back.gradients(of_losses)[2].values), whole(gradient.values), 1e-10));
    }
    const auto loss = dot(w, x).get();
    EXPECT_NEAR(dot(gradient.b, spread(rows, db)).get(), loss.tangent(1), 1e-9);
    Complex through_values = 0;
    for (const Complex part : joined({dot(gradient.values, own_slopes).get()})) through_values += part;
    EXPECT_NEAR(through_values.real(), loss.tangent(0), 1e-9);
    const auto highest =
        std::ranges::max_element(value, {}, [](Complex z) { return z.real(); }) - value.begin();
    EXPECT_EQ(max(x).get().tangent(1), whole<double>(x.tangent(1))[highest]);
  }
}

}  // namespace
}  // namespace spargo::test
