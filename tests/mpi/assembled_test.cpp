#include "assembled.hpp"
#include "mpi/ranks.hpp"

namespace spargo::test {
namespace {

bool is_quick_device() { return !rank_device().name().starts_with("opencl"); }

TEST(Assembled, BoundaryRowsOfAnyScale) {
  const Conduction unit = conduction(12), tiny = conduction(12, 1e-12);
  const Precond precond = is_quick_device() ? Precond::amg : Precond::jacobi;
  for (const mpi::Partition& rows : partitions_of(unit.stiffness.rows)) {
    Solver<double> solver(spread(rows, rows, with_penalty(unit, 1)),
                          {.precond = precond, .symmetry = Symmetry::symmetric});
    // The identity rows lack entries of the first pattern.
    for (const Triplets& matrix :
         {with_penalty(unit, 1e30), with_identity_rows(tiny), with_identity_rows(tiny)}) {
      solver.update(spread(rows, rows, matrix));
      for (const Mode mode : {Mode::plain, Mode::transposed}) {
        Vector<double> x;
        const Report report = solver.solve(spread(rows, matrix.times(unit.field, mode)), x, mode);
        EXPECT_EQ(std::pair(report.reason, report.method), std::pair(Reason::converged, Method::cg));
        EXPECT_TRUE(near(whole(x), unit.field, 1e-5));
      }
    }
  }
}

TEST(Assembled, UnevenRowsALoneNodeADenseRowAndTheWaiver) {
  if (!is_quick_device()) GTEST_SKIP() << "PoCL takes minutes to compile it";
  const auto report_for = [](const Triplets& matrix, const Values& b, const Options& options) {
    Report report;
    for (const mpi::Partition& rows : partitions_of(matrix.rows)) {
      Vector<double> x;
      report = Solver<double>(spread(rows, rows, matrix), options).solve(spread(rows, b), x);
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(scaled_residual(matrix, b, whole(x)), 1e-7);
    }
    return report;
  };
  Triplets grid = generated("poisson2d:30"), scaled = grid;
  for (std::size_t k = 0; k < scaled.value.size(); ++k) scaled.value[k] *= scaled.row[k] < 300 ? 1e12 : 1;
  report_for(scaled, scaled.times(seeded(grid.rows)),
             {.method = Method::bicgstab, .precond = Precond::jacobi});
  EXPECT_LT(report_for(bordered(grid, true), seeded(grid.rows + 1), {.precond = Precond::amg}).iterations,
            30);

  Values b = seeded(grid.rows);
  b.emplace_back(0);
  grid.rows = ++grid.cols;
  EXPECT_EQ(report_for(grid, b, {.precond = Precond::amg}).method, Method::cg);

  const Conduction stiff = conduction(12, 1e11);
  EXPECT_TRUE(
      report_for(with_identity_rows(stiff), {stiff.on_edge.begin(), stiff.on_edge.end()}, {}).error_estimate);
}

TEST(Assembled, AFalseSymmetryAndAnEntryOutsideThePatternAreRefusedOnAllRanks) {
  Triplets matrix = generated("poisson2d:4"), wider = matrix;
  wider.add(15, 0, 1e-3);
  for (const mpi::Partition& rows : partitions_of(16)) {
    EXPECT_TRUE(refuses([&] { Solver<double>(spread(rows, rows, wider), {.symmetry = Symmetry::hermitian}); },
                        {"row 15"}));
    Solver<double> solver(spread(rows, rows, matrix), {.precond = Precond::jacobi});
    EXPECT_TRUE(refuses([&] { solver.update(spread(rows, rows, wider)); }, {"pattern"}));
  }
}

}  // namespace
}  // namespace spargo::test
