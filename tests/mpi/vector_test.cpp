#include "mpi/communicator.hpp"
#include "mpi/ranks.hpp"

#include <numeric>

namespace spargo::test {
namespace {

TEST(Partitions, CoverTheRowsInOrder) {
  for (const mpi::Partition& rows : partitions_of(50)) {
    const Values sizes = joined({static_cast<double>(rows.size())});
    EXPECT_EQ(rows.total(), 50);
    EXPECT_EQ(rows.first(), std::accumulate(sizes.begin(), sizes.begin() + own_rank(), Complex()).real());
    for (std::int64_t k = 0; k < rows.size(); ++k) EXPECT_EQ(rows.owner(rows.first() + k), own_rank());
  }
  EXPECT_EQ(evenly(51, 3).first() % 3, 0);
  EXPECT_TRUE(refuses([] { evenly(50).owner(50); }, {"no row 50"}));
}

TEST(Partitions, OutliveTheCallersCommunicatorAndKeepOffIt) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, 0, &half);
  const mpi::Partition rows(half, rank_device(), 3);
  const Vector<double> x = mpi::vector(rows, 1.0);
  MPI_Request any = MPI_REQUEST_NULL;
  int unwanted = 0, has_come = 0;
  MPI_Irecv(&unwanted, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &any);
  EXPECT_EQ(sum(x).get(), 3 * rows.ranks());
  MPI_Test(&any, &has_come, MPI_STATUS_IGNORE);
  EXPECT_FALSE(has_come);
  MPI_Cancel(&any);
  MPI_Wait(&any, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);
  EXPECT_EQ(sum(x).get(), 3 * ((rank_count() + 1 - own_rank() % 2) / 2));
}

TEST(DistributedVectors, FormulasAndReductionsAgreeWithOneProcess) {
  const Values a = seeded(1000), b = seeded(1000, true, 2);
  const Vector<double> u(Device("cpu"), narrowed<double>(a));
  const Vector<Complex> v(Device("cpu"), b);
  for (const mpi::Partition& rows : partitions_of(1000)) {
    const Vector<double> x = spread(rows, a);
    const Vector<Complex> y = spread<Complex>(rows, b), z = x * y + norm2(x);
    EXPECT_TRUE(near(whole(z), widened(Vector<Complex>(u * v + norm2(u))), 1e-14));
    const auto all = [](const auto& p, const auto& q) {
      return Values{
          dot(q, p).get(),        mean(q).get(),          norm1(p).get(),    norm2(q).get(),
          min(p).get(),           max(p).get(),           norm_inf(p).get(), 1.0 * argmax_abs(p).get(),
          1.0 * sum(p > 0).get(), 1.0 * all_zero(p).get()};
    };
    const Values found = all(x, y), wanted = all(u, v), of_all = joined(found);
    for (std::size_t k = 0; k < found.size(); ++k) EXPECT_TRUE(near({found[k]}, {wanted[k]}, 1e-12)) << k;
    for (std::size_t k = 0; k < of_all.size(); ++k) EXPECT_EQ(of_all[k], found[k % found.size()]);
  }
}

TEST(DistributedVectors, HardReductions) {
  for (const mpi::Partition& rows : partitions_of(3)) {
    for (const double unit : {1e200, 1e-200})
      EXPECT_DOUBLE_EQ(norm2(spread(rows, {3 * unit, 0, 4 * unit})).get(), 5 * unit);
    const Vector<double> with_nan = spread(rows, {2, nan, 7});
    EXPECT_TRUE(std::isnan(max(with_nan).get()));
    EXPECT_TRUE(std::isnan(norm2(with_nan).get()));
    EXPECT_EQ(argmax_abs(with_nan).get(), 1);
    EXPECT_EQ(argmax_abs(spread(rows, {7, 2, -7})).get(), 0);
    EXPECT_EQ(max(spread(rows, {-3, -2, -4})).get(), -2);
  }
  const Vector<double> nothing = mpi::vector<double>(evenly(0));
  EXPECT_EQ(norm2(nothing).get(), 0);
  EXPECT_TRUE(refuses([&] { max(nothing); }, {"length 0"}));
}

TEST(DistributedVectors, SumsGoInTheOrderOfTheRanks) {
  const Values parts = {1e16, 1, -1e16, 1};
  const Vector<double> x =
      mpi::vector(mpi::Partition(MPI_COMM_WORLD, rank_device(), 1), parts[own_rank() % 4].real());
  double wanted = 0;
  for (int rank = 0; rank < rank_count(); ++rank) wanted += parts[rank % 4].real();
  EXPECT_EQ(sum(x).get(), wanted);
}

TEST(DistributedVectors, AGroupSharesOneMessage) {
  for (const mpi::Partition& rows : partitions_of(100)) {
    Vector<double> x = mpi::vector(rows, 1.0), y = mpi::vector(rows, 2.0);
    Scalar<double> product(rank_device()), length(rank_device()), ratio(rank_device());
    Group group;
    group.dot(product, x, y).assign(x, 2 * x).norm2(length, x).assign(ratio, product / length);
    const detail::Traffic before = detail::traffic_on(rows);
    group.run();
    EXPECT_EQ(detail::traffic_on(rows).gathers - before.gathers, rank_count() > 1 ? 1 : 0);
    EXPECT_EQ(ratio.get(), 10);

    DenseMatrix<double> V = mpi::dense_matrix<double>(rows, 2);
    V.column(0) = x;
    V.column(1) = -y;
    const Vector<double> parts = V.adjoint() * y;
    EXPECT_EQ(parts.to_host(), (std::vector<double>{400, -400}));
    EXPECT_EQ(sum(V * parts).get(), 160000);
  }
}

TEST(DistributedVectors, MixedPartitionsAreRefusedOnEveryRank) {
  const std::vector<mpi::Partition> all = partitions_of(40);
  Vector<double> x = mpi::vector(all[0], 1.0);
  const Vector<double> own(rank_device(), x.size(), 2.0);
  EXPECT_TRUE(refuses([&] { x += own; }, {"distributed", "mpi::local"}));
  EXPECT_TRUE(refuses([&] { x = mpi::vector(evenly(41), 1.0); }, {"40 and 41"}));
  EXPECT_TRUE(refuses([&] { x.resize(3); }, {"distributed"}));
  if (all.size() > 1) {
    EXPECT_TRUE(refuses([&] { dot(x, mpi::vector(all[1], 1.0)); }, {"different partitions"}));
  }
  mpi::local(x) += own;
  EXPECT_EQ(sum(x + mpi::vector(evenly(40), 1.0)).get(), 160);
}

}  // namespace
}  // namespace spargo::test
