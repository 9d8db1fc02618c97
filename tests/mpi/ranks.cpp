// mpirun -n RANKS spargo-mpi-tests DEVICE

#include "mpi/ranks.hpp"

#include <numeric>

namespace spargo::test {
namespace {
std::optional<Device> opened;
}

const Device& rank_device() { return *opened; }

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

mpi::Partition evenly(int total, int node) {
  return mpi::Partition::even(MPI_COMM_WORLD, rank_device(), total, node);
}

std::vector<mpi::Partition> partitions_of(int total) {
  const int rank = own_rank(), count = rank_count();
  if (count == 1) return {evenly(total)};
  const auto cut = [&](int r) { return total * r * r / (count * count); };
  // Ranks 1 and 3 hold all.
  const int second = count == 4 ? total / 3 : 0;
  return {evenly(total),
          {MPI_COMM_WORLD, rank_device(), cut(rank + 1) - cut(rank)},
          {MPI_COMM_WORLD, rank_device(),
           rank == 1   ? total - second
           : rank == 3 ? second
                       : 0}};
}

Values joined(const Values& own) {
  const int size = static_cast<int>(own.size());
  std::vector<int> sizes(rank_count()), starts(rank_count() + 1);
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  Values all(starts.back());
  MPI_Allgatherv(own.data(), size, MPI_C_DOUBLE_COMPLEX, all.data(), sizes.data(), starts.data(),
                 MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
  return all;
}

Triplets dealt(const Triplets& matrix) {
  Triplets own{matrix.rows, matrix.cols};
  for (std::size_t k = own_rank(); k < matrix.value.size(); k += rank_count())
    own.add(matrix.row[k], matrix.column[k], matrix.value[k]);
  return own;
}

bool is_common(const std::string& text) {
  const Values hashes = joined({static_cast<double>(std::hash<std::string>()(text) >> 12)});
  return std::ranges::count(hashes, hashes[0]) == rank_count();
}

}  // namespace spargo::test

int main(int argc, char** argv) try {
  using namespace spargo;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::GTEST_FLAG(brief) = test::own_rank() > 0;
  testing::InitGoogleTest(&argc, argv);
  try {
    test::opened = mpi::device_for(MPI_COMM_WORLD, argc > 1 ? argv[1] : "cpu");
  } catch (const Error& error) {
    std::cout << "no such device: " << error.what() << '\n';
    return MPI_Finalize();
  }
  test::set_abridged_for(test::opened->name());
  if (test::is_abridged())
    testing::GTEST_FLAG(filter) =
        "DistributedMatrices.CsrRows*:DistributedVectors.AGroup*:*.CallersOperators*";
  int status = RUN_ALL_TESTS();

  // These outlive MPI.
  const mpi::Partition rows = test::evenly(27);
  const auto A = test::spread(rows, rows, test::generated("poisson3d:3"));
  const Solver<double> solver(A);
  const Vector<double> x = mpi::vector(rows, 1.0), y = A * x;
  MPI_Finalize();
  status |= !test::refuses([&] { norm2(x); }, {"after MPI_Finalize"});
  return status;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
