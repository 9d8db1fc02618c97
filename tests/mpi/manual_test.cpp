#include "mpi/ranks.hpp"

namespace spargo::test {
namespace {

TEST(Manual, Distributed) {
  if (rank_device().name() != "cpu") GTEST_SKIP() << "the block picks its own device";
  const Triplets part = dealt(generated("poisson2d:6"));
  const std::vector<int>&row_ids = part.row, &column_ids = part.column;
  const std::int64_t own_rows = 36 / rank_count();
  const std::vector<double> values = narrowed<double>(part.value), own_values(own_rows, 1.0);
#include "distributed_1.cpp.inc"
  EXPECT_TRUE(report.converged());
  EXPECT_LT(error, 1e-7);
  EXPECT_EQ(own.size(), own_rows);
}

}  // namespace
}  // namespace spargo::test
