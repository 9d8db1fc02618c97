// The driver with a block of columns.

#include "support.hpp"

namespace spargo::test {
namespace {

TEST(Columns, EachGoesItsOwnWayThroughThePlans) {
  // Two systems side by side: CG solves the first, and finds the second indefinite.
  const Device cpu("cpu");
  Triplets matrix{12000, 12000};
  for (int i = 0; i < 12000; ++i) {
    matrix.add(i, i, i < 11900 ? 2.02 : 1.3);
    if (i == 0 || i == 11900) continue;
    matrix.add(i, i - 1, -1);
    matrix.add(i - 1, i, -1);
  }
  const auto new_solver = [&] { return Solver<double>(matrix.on<double>(cpu), {.history = true}); };
  constexpr int count = 9;  // The first, which is zero, goes ahead. A later panel would learn from this one.
  DenseMatrix<double> B(cpu, 12000, count, Order::row_major), X(cpu, 12000, count);
  for (int j = 0; j < count; ++j) {
    if (j % 3 == 1) B.column(j).range(j, 11000) = 1.0;
    if (j % 3 == 2) B.column(j).range(11900 + j, 12000) = 1.0;
  }

  const std::vector<Report> reports = new_solver().solve(B, X);
  ASSERT_EQ(reports.size(), count);
  for (int j = 0; j < count; ++j) {
    Vector<double> x;
    const Report alone = new_solver().solve(B.column(j), x);
    EXPECT_TRUE(reports[j].converged()) << reports[j];
    EXPECT_EQ(std::min<std::size_t>(reports[j].attempts.size(), 2), j % 3) << reports[j];
    EXPECT_EQ(reports[j].iterations, alone.iterations);
    EXPECT_TRUE(near(widened(X.column(j).to_host()), widened(x),
                     j % 3 == 2 ? 1e-12 : 0));  // The factors' last bits differ.
  }
}

TEST(Columns, TheInversePassesOnNanInItsOwnColumnAlone) {
  const Device cpu("cpu");
  const Solver<double> solver(Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(cpu));
  DenseMatrix<double> Y(cpu, 2, 3, nan);
  solver.inverse().apply(DenseMatrix<double>(cpu, 2, 3, std::vector{6.0, 7.0, nan, 1.0, 12.0, 14.0}), Y);
  EXPECT_TRUE(near(widened(Vector<double>(Y.column(0))), {1, 2}, 1e-12));
  EXPECT_TRUE(std::isnan(Y.column(1).to_host()[0]));
  EXPECT_TRUE(near(widened(Vector<double>(Y.column(2))), {2, 4}, 1e-12));
}

}  // namespace
}  // namespace spargo::test
