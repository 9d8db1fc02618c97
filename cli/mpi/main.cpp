// spargo-mpi: every rank runs `spargo solve` on its share, and rank 0 speaks.

#include "commands.hpp"
#include "core/log.hpp"
#include "mpi/files.hpp"
#include "mpi/partition.hpp"
#include "mpi/split_matrix.hpp"

#include <omp.h>

#include <iostream>
#include <sstream>
#include <thread>

namespace {

using namespace spargo;
using namespace spargo::detail;

class AllRanks final : public cli::Team {
 public:
  bool leads() const override { return channel_->rank() == 0; }
  Device device(const std::string& name) const override {
    Device own = mpi::device_for(MPI_COMM_WORLD, name);
    check_same_backend(share_out(0, 1), own);
    return own;
  }
  void check_source(const std::string& path) const override { check_all_can_read(*channel_, path); }
  SplitPtr share_out(std::int64_t rows, std::int64_t node) const override {
    return split_for_reading(channel_, rows, node);
  }
  StoredPtr joined(MatrixPtr rows, const SplitPtr& split) const override {
    return SplitMatrix::of_rows(split, split, std::move(rows));
  }
  void add_up(std::vector<std::int64_t>& counts) const override { channel_->add_up(counts); }
  void write(const std::string& path, const Block& columns) const override {
    write_from_ranks(path, columns);
  }

  int run(int argc, char** argv) const {
    return together(share_out(0, 1), [&] {
      share_cores();
      return cli::run(argc, argv, this);
    });
  }

 private:
  /// OpenMP would give each rank every core that it is not barred from.
  void share_cores() const {
    const int share =
        static_cast<int>(std::thread::hardware_concurrency()) / channel_->place_on_node().second;
    if (environment("OMP_NUM_THREADS").empty())
      omp_set_num_threads(std::clamp(share, 1, omp_get_max_threads()));
  }

  std::shared_ptr<Channel> channel_ = Channel::of(MPI_COMM_WORLD);
};

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::stringbuf unheard;
  std::streambuf *out = std::cout.rdbuf(), *err = std::cerr.rdbuf();
  if (rank != 0) std::cout.rdbuf(&unheard), std::cerr.rdbuf(&unheard);
  int status = cli::reporting_errors([&] { return AllRanks().run(argc, argv); });
  std::cout.rdbuf(out), std::cerr.rdbuf(err);
  MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}
