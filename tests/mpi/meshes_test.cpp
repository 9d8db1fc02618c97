// Repartitioning, and the solvers that span ranks, on meshes that are numbered at random.

#include "assembled.hpp"
#include "mpi/solving.hpp"
#include "solver/solver.hpp"

namespace spargo::test {
namespace {

Triplets mesh(int side) { return interior_of(conduction(side, 1, 100)); }

Options moving(Options options) {
  options.repartition = Repartition::always;
  return options;
}

/// The edges of a square grid and its nodes, with curl curl and a mass as the matrix.
struct EdgeProblem {
  Triplets matrix, gradient;
  std::vector<double> coordinates;  ///< Node by node.

  explicit EdgeProblem(int side) {
    const int along = side * (side - 1);
    std::vector<int> edge(std::size_t{2} * along);
    std::iota(edge.begin(), edge.end(), 0);
    std::ranges::shuffle(edge, std::mt19937(1));
    matrix = {2 * along, 2 * along};
    gradient = {2 * along, side * side};
    const auto in_x = [&](int i, int j) { return edge[j * (side - 1) + i]; };
    const auto in_y = [&](int i, int j) { return edge[along + j * side + i]; };
    const auto join = [&](int number, int from, int to) {
      gradient.add(number, from, -1);
      gradient.add(number, to, 1);
      matrix.add(number, number, 1e-3);
    };
    for (int node = 0; node < side * side; ++node) {
      const int i = node % side, j = node / side;
      coordinates.insert(coordinates.end(), {1.0 * i, 1.0 * j});
      if (i + 1 < side) join(in_x(i, j), node, node + 1);
      if (j + 1 < side) join(in_y(i, j), node, node + side);
      if (i + 1 == side || j + 1 == side) continue;
      const int around[] = {in_x(i, j), in_y(i + 1, j), in_x(i, j + 1), in_y(i, j)};
      for (int k = 0; k < 16; ++k)
        matrix.add(around[k / 4], around[k % 4], (k / 4 < 2) == (k % 4 < 2) ? 1 : -1);
    }
  }

  Options options() const {
    const Device cpu("cpu");
    return {.precond = Precond::ams,
            .ams = {gradient.on<double>(cpu),
                    DenseMatrix<double>(cpu, gradient.cols, 2, coordinates, Order::row_major)}};
  }
};

/// Every fourth unknown of the mesh is tied to the sum of its neighbours.
Triplets saddle_point(int side) {
  Triplets all = mesh(side);
  const Triplets first = all;
  all.rows = all.cols = first.rows + (first.rows + 3) / 4;
  for (std::size_t k = 0; k < first.value.size(); ++k) {
    if (first.row[k] % 4 != 0) continue;
    const double weight = first.row[k] == first.column[k] ? 3 : 0.1;
    all.add(first.rows + first.row[k] / 4, first.column[k], weight);
    all.add(first.column[k], first.rows + first.row[k] / 4, weight);
  }
  return all;
}

TEST(Repartitioning, CutsFewEntriesBalancesTheRanksAndIsRepeatable) {
  if (rank_count() == 1) GTEST_SKIP() << "there is nothing to cut";
  const Triplets matrix = mesh(90);
  const mpi::Partition rows = evenly(matrix.rows);
  const auto A = spread(rows, rows, matrix);
  const Vector<double> b = spread(rows, seeded(matrix.rows));
  Vector<double> x, again;
  const Solver<double> solver(A, {.precond = Precond::amg});
  const Report report = solver.solve(b, x);
  EXPECT_LE(report.iterations,
            1.3 * static_cast<double>(serial_report(matrix, {.precond = Precond::amg}).iterations));
  EXPECT_LT(matrix.relative_residual(whole(b), whole(x)), 1e-8);
  Solver<double>(A, {.precond = Precond::amg}).solve(b, again);
  EXPECT_EQ(x.to_host(), again.to_host());

  const auto setup = detail::Access::inner(solver)->get();
  const detail::SplitStructure& inside = *as_split(*setup->matrix().given())->structure();
  // A straight cut has about four entries for each node along it.
  EXPECT_LT(inside.gaps.size, 4 * 88 * 1.25);
  EXPECT_LT(static_cast<double>(inside.rows->size()), 1.05 * matrix.rows / rank_count());
  EXPECT_NE(report.attempts[0].note.find("repartitioned"), std::string::npos);
  const Report as_given =
      checked_solve(rows, matrix, {.precond = Precond::amg, .repartition = Repartition::never});
  EXPECT_EQ(as_given.attempts[0].note.find("repartitioned"), std::string::npos);
  // Since aggregates cross ranks, even that converges as on one.
  EXPECT_LE(as_given.iterations, report.iterations + 3);
}

TEST(Repartitioning, LeavesAGridInSlabsAlone) {
  const Triplets grid = generated("poisson2d:80");
  EXPECT_EQ(checked_solve(evenly(grid.rows), grid, {}).attempts[0].note.find("repartitioned"),
            std::string::npos);
}

TEST(Repartitioning, AnyGraphOnAnySplit) {
  std::mt19937 random(7);
  Triplets pieces{300, 300};
  for (int i = 0; i < 300; ++i) pieces.add(i, i, 3);
  for (int i = 0; i < 100; ++i) pieces.add(i, 299 - i, -1);
  for (const Triplets& matrix :
       {pieces, bordered(mesh(20), true), random_system(200, false, false, random),
        Triplets::from_dense({{2, -1}, {-1, 2}}), with_identity_rows(conduction(12))})
    for (const mpi::Partition& rows : partitions_of(matrix.rows))
      for (const Precond precond : {Precond::amg, Precond::ilu0})
        checked_solve(rows, matrix, moving({.method = Method::gmres, .precond = precond}), Mode::transposed);
}

TEST(Repartitioning, ServesUpdatesColumnsAndTheCallersUseOfThePreconditioner) {
  Triplets matrix = mesh(20);
  for (const mpi::Partition& rows : partitions_of(matrix.rows)) {
    Solver<double> solver(spread(rows, rows, matrix), moving({.precond = Precond::jacobi}));
    const auto moves = [&] { return detail::Access::inner(solver)->get()->repartitioning(); };
    const auto* first = moves();
    for (std::size_t k = 0; k < matrix.value.size(); ++k)
      matrix.value[k] *= matrix.row[k] == matrix.column[k] ? 1.5 : 1;
    const auto A = spread(rows, rows, matrix);
    solver.update(A);
    EXPECT_EQ(moves(), first);

    DenseMatrix<double> B = mpi::dense_matrix<double>(rows, 3, Order::row_major),
                        X = mpi::dense_matrix<double>(rows, 3);
    for (int j = 0; j < 3; ++j) B.column(j) = spread(rows, seeded(matrix.rows, false, j));
    solver.solve(B, X);
    for (int j = 0; j < 3; ++j)
      EXPECT_LT(matrix.relative_residual(whole<double>(B.column(j)), whole<double>(X.column(j))), 1e-8);
    Vector<double> x = X.column(1), y;
    EXPECT_EQ(solver.solve(B.column(1), x).iterations, 0);
    solver.preconditioner().apply(x, y);
    EXPECT_TRUE(near(whole(y), whole<double>(x / A.diagonal()), 1e-14));
  }
}

TEST(Repartitioning, KeepsNodesWholeAndMovesTheirCoordinates) {
  const Triplets matrix = generated("elasticity3d:7");
  const Report alone = serial_report(matrix, {.precond = Precond::amg});
  // These cut through nodes.
  for (const mpi::Partition& rows : partitions_of(matrix.rows))
    EXPECT_EQ(checked_solve(rows, matrix, moving({.precond = Precond::amg})).levels[1].rows % 3, 0);

  const mpi::Partition rows = evenly(matrix.rows, 3);
  std::vector<double> places;
  for (std::int64_t node = rows.first() / 3; node < (rows.first() + rows.size()) / 3; ++node)
    for (const std::int64_t step : {1, 7, 49}) places.push_back(static_cast<int>(node / step % 7));
  const DenseMatrix<double> coordinates(rank_device(), rows.size() / 3, 3, places, Order::row_major);
  EXPECT_LT(
      checked_solve(rows, matrix, moving({.precond = Precond::amg, .amg = {.coordinates = coordinates}}))
          .iterations,
      alone.iterations);
}

TEST(Repartitioning, MessagesNameTheCallersRows) {
  const Triplets good = mesh(12);
  const mpi::Partition rows = evenly(good.rows);
  const auto solver_for = [&](const Triplets& matrix) {
    return Solver<double>(spread(rows, rows, matrix), moving({.precond = Precond::jacobi}));
  };
  Vector<double> x;
  Values b(good.rows, 1);
  Triplets matrix = good;
  for (std::size_t k = 0; k < matrix.value.size(); ++k) matrix.value[k] *= matrix.row[k] == 37 ? 0 : 1;
  EXPECT_NE(solver_for(matrix).solve(spread(rows, b), x).message.find("row 37 "), std::string::npos);
  b[98] = inf;
  expect_everywhere([&] { solver_for(good).solve(spread(rows, b), x); }, "position 98");
  matrix.add(97, 2, nan);
  expect_everywhere([&] { solver_for(matrix); }, "row 97, column 2");
}

TEST(AcrossRanks, DirectGivesWhatOneProcessGets) {
  const Triplets matrix = saddle_point(12);
  const Values b = seeded(matrix.rows);
  Vector<double> alone;
  Solver<double>(matrix.on<double>(rank_device()), {.method = Method::direct})
      .solve({rank_device(), narrowed<double>(b)}, alone);
  for (const mpi::Partition& rows : partitions_of(matrix.rows)) {
    Vector<double> x;
    EXPECT_EQ(Solver<double>(spread(rows, rows, matrix), {.method = Method::direct})
                  .solve(spread(rows, b), x)
                  .iterations,
              1);
    EXPECT_TRUE(near(whole(x), widened(alone), 1e-12));
    EXPECT_EQ(checked_solve(rows, matrix, moving({}), Mode::transposed).method, Method::direct);
  }
}

TEST(AcrossRanks, SchwarzGainsByOverlapAndByACoarseSpace) {
  const Triplets matrix = generated("poisson2d:36");
  const Options direct{.method = Method::direct};
  const auto iterations = [&](const SchwarzOptions& schwarz, Method method = Method::cg) {
    return checked_solve(evenly(matrix.rows), matrix,
                         {.method = method, .precond = Precond::schwarz, .schwarz = schwarz})
        .iterations;
  };
  if (rank_count() > 1) {
    // A rank has one subdomain, so all of the overlap is on others.
    const auto with_overlap = [&](int layers) {
      return iterations({.size = 9999, .overlap = layers, .inner = direct}, Method::gmres);
    };
    EXPECT_LT(with_overlap(1), with_overlap(0));
    EXPECT_LT(with_overlap(4), with_overlap(1));
    EXPECT_EQ(with_overlap(80), 1);
  }
  EXPECT_LT(iterations({.size = 6, .inner = direct, .coarse_space = true}),
            0.6 * static_cast<double>(iterations({.size = 6, .inner = direct})));
  const Triplets flow = generated("convdiff3d:6");
  for (const mpi::Partition& rows : partitions_of(flow.rows))
    checked_solve(rows, flow, moving({.precond = Precond::schwarz, .schwarz = {.coarse_space = true}}),
                  Mode::transposed);
}

TEST(AcrossRanks, SchurAmsAndFsaiTakeAboutTheIterationsOfOneProcess) {
  const EdgeProblem edges(20);
  const std::pair<Triplets, Options> cases[] = {
      {saddle_point(20), {.precond = Precond::schur}},
      {saddle_point(20), {.method = Method::minres, .precond = Precond::schur}},
      {edges.matrix, edges.options()}};
  for (const auto& [matrix, options] : cases) {
    const auto alone = static_cast<double>(serial_report(matrix, options).iterations);
    for (const mpi::Partition& rows : partitions_of(matrix.rows))
      for (const Options& own : {options, moving(options)})
        EXPECT_LE(checked_solve(rows, matrix, own).iterations, 1.3 * alone + 1);
  }
  const Options fsai{.precond = Precond::amg, .amg = {.smoother = Smoother::fsai}};
  for (const Triplets& matrix : {mesh(20), generated("elasticity3d:4")})
    for (const mpi::Partition& rows : partitions_of(matrix.rows))
      for (const Options& own : {fsai, moving(fsai)})
        EXPECT_LE(checked_solve(rows, matrix, own).iterations,
                  1.3 * serial_report(matrix, fsai).iterations + 1);
}

TEST(AcrossRanks, AHistoryOrAnInnerIterationOnOneRankHoldsForAll) {
  const Triplets matrix = mesh(12);
  const mpi::Partition rows = evenly(matrix.rows);
  const bool is_first = rows.rank() == 0;
  const Report watched = checked_solve(rows, matrix, {.precond = Precond::jacobi, .history = is_first});
  EXPECT_EQ(std::ssize(watched.history), watched.iterations + 1);
  const Options inner = is_first ? Options{.method = Method::cg, .rtol = 0.1} : Options{};
  EXPECT_EQ(checked_solve(rows, matrix, {.precond = Precond::schwarz, .schwarz = {.inner = inner}}).method,
            Method::gmres);
}

TEST(AcrossRanks, MemoryMayRunOutOnOneRankInAnyStep) {
  const EdgeProblem edges(8);
  const std::pair<Triplets, Options> cases[] = {
      {generated("elasticity3d:4"), moving({.precond = Precond::amg})},
      {mesh(12), {.precond = Precond::amg, .amg = {.smoother = Smoother::fsai}}},
      {saddle_point(10), moving({.precond = Precond::schur})},
      {edges.matrix, moving(edges.options())},
      {mesh(10), moving({.precond = Precond::schwarz, .schwarz = {.overlap = 2, .coarse_space = true}})},
      {mesh(10), {.method = Method::direct}}};
  for (const auto& [matrix, options] : cases) {
    const mpi::Partition rows = partitions_of(matrix.rows).back();
    for (const int short_rank : {0, rank_count() - 1}) {
      const auto A = spread(rows, rows, matrix);
      const Vector<double> b = mpi::vector(rows, 1.0);
      Vector<double> x;
      const auto solve = [&, &options = options] { Solver<double>(A, options).solve(b, x); };
      const MemoryUse use = rank_device().memory();
      for (std::size_t room = 0;; room += 500 + room / 4) {
        if (own_rank() == short_rank) rank_device().set_memory_limit(use.in_use + room);
        if (common_error<OutOfMemory>(solve).empty()) break;
      }
      rank_device().set_memory_limit(use.limit);
      EXPECT_LT(matrix.relative_residual(whole(b), whole(x)), 1e-8);
    }
  }
}

}  // namespace
}  // namespace spargo::test
