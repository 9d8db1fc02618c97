#include "mpi/solving.hpp"

namespace spargo::test {
namespace {

TEST(ErrorsOnOneRank, ReachAllAndLeaveThemAbleToGoOn) {
  const Triplets matrix = generated("poisson2d:10");
  const mpi::Partition rows = evenly(100);
  auto A = spread(rows, rows, matrix);
  const Vector<double> b = mpi::vector(rows, 1.0);
  Vector<double> x;
  expect_everywhere([] { mpi::Partition(MPI_COMM_WORLD, rank_device(), is_last() ? -1 : 1); }, "-1 rows");
  expect_everywhere([&] { mpi::Pattern::from_coo(rows, rows, {0}, {is_last() ? 100 : 0}); }, "column 100");
  expect_everywhere([&] { A.set_values(std::vector<double>(A.pattern().given_entries() + is_last())); },
                    "values");
  expect_everywhere(
      [&] {
        rows.together([] {
          if (is_last()) throw Error("no mesh");
        });
      },
      "no mesh");
  expect_everywhere([&] { Solver<double>(A, {.rtol = is_last() ? -1 : 1e-8}); }, "rtol");
  if (rank_count() > 1) {
    expect_everywhere([&] { Solver<double>(A, {.rtol = is_last() ? 1e-6 : 1e-8}); }, "the same rtol");
    const Options coarse_solver{.max_iters = is_last() ? 3 : 4};
    expect_everywhere([&] { Solver<double>(A, {.amg = {.coarse_solver = coarse_solver}}); },
                      "the same amg.coarse_solver");
    expect_everywhere([&] { Solver<double>(A).update(A, is_last() ? Reuse::nothing : Reuse::everything); },
                      "Reuse");
    expect_everywhere([&] { Solver<double>(A).solve(b, x, is_last() ? Mode::adjoint : Mode::plain); },
                      "Mode");
    expect_everywhere([&] { mpi::read_vector<double>(rows, "/dev/null"); }, "pipe");
  }
  expect_everywhere([&] { spargo::write_vector("part.mtx", b); }, "mpi::write_vector");
  expect_everywhere([&] { spargo::write_dense("part.mtx", mpi::dense_matrix<double>(rows, 2)); },
                    "mpi::write_dense");

  Triplets broken = matrix;
  broken.add(97, 2, nan);
  expect_everywhere([&] { Solver<double>(spread(rows, rows, broken)); }, "row 97, column 2");
  expect_everywhere([&] { Solver<double>(A).update(spread(rows, rows, broken)); }, "own pattern");
  Values bad(100, 1);
  bad[98] = inf;
  expect_everywhere([&] { Solver<double>(A).solve(spread(rows, bad), x); }, "position 98");

  // The others are then waiting for this rank's halo.
  int calls = 0;
  const auto failing = mpi::make_operator<double>(rows, [&](const auto& in, auto& out) {
    if (is_last() && ++calls == 3) throw Error("the third call");
    out = A * in;
  });
  expect_everywhere([&] { Solver<double>(failing).solve(b, x); }, "the third call");
  EXPECT_TRUE(Solver<double>(failing).solve(b, x).converged());
}

TEST(ErrorsOnOneRank, AZeroPivotIsEveryRanksReport) {
  Triplets matrix = generated("poisson2d:10");
  matrix.add(99, 99, -4);
  const mpi::Partition rows = evenly(100);
  for (const Precond precond : {Precond::jacobi, Precond::block_jacobi}) {
    Options options{.precond = precond};
    options.block_jacobi.size = 1;
    Vector<double> x;
    const Report report =
        Solver<double>(spread(rows, rows, matrix), options).solve(mpi::vector(rows, 1.0), x);
    EXPECT_EQ(report.reason, Reason::zero_pivot);
    EXPECT_TRUE(is_common(report.message)) << report.message;
  }
}

TEST(ErrorsOnOneRank, MemoryMayRunOutAnywhereInASolve) {
  const Triplets matrix = generated("convdiff3d:9");
  const mpi::Partition rows = evenly(matrix.rows);
  const auto A = spread(rows, rows, matrix);
  const Values b = seeded(matrix.rows);
  const Vector<double> side = spread(rows, b);
  const MemoryUse use = rank_device().memory();
  Vector<double> x;
  const auto solve = [&] { Solver<double>(A, {.precond = Precond::amg}).solve(side, x, Mode::transposed); };
  int failures = 0;
  for (std::size_t room = 0;; room += 2000 + room / 5, ++failures) {
    if (is_last()) rank_device().set_memory_limit(use.in_use + room);
    if (common_error<OutOfMemory>(solve).empty()) break;
  }
  rank_device().set_memory_limit(use.limit);
  EXPECT_GT(failures, 5);
  EXPECT_LT(matrix.relative_residual(b, whole(x), Mode::transposed), 1e-8);
}

}  // namespace
}  // namespace spargo::test
