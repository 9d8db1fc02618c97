// spargo-mpi: every rank runs `spargo solve` on its share, and rank 0 speaks.

#include "commands.hpp"
#include "core/threads.hpp"
#include "mpi/files.hpp"
#include "mpi/partition.hpp"
#include "mpi/split_matrix.hpp"

#include <iostream>
#include <sstream>

namespace {

using namespace spargo;
using namespace spargo::detail;

class AllRanks final : public cli::Team {
 public:
  bool leads() const override { return channel_->rank() == 0; }
  Device device(const std::string& name) const override {
    Device own = mpi::device_for(MPI_COMM_WORLD, name);
    check_same_backend(even_split(channel_, 0, 1), own);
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
    const SplitPtr all = even_split(channel_, 0, 1);
    return together(all, [&] {
      check_same_arguments(all, {argv, argv + argc});
      limit_threads(channel_->share_of_node().cores);
      return cli::run(argc, argv, this);
    });
  }

 private:
  /// Ranks with other arguments would wait for each other's messages in vain. Each may name its own device.
  static void check_same_arguments(const SplitPtr& all, std::span<char* const> words) {
    std::string own = "spargo-mpi";
    for (std::size_t k = 1; k < words.size(); ++k) {
      const std::string_view word = words[k];
      if (word == "--device") {
        ++k;
      } else if (!word.starts_with("--device=")) {
        own.append(" ").append(word);
      }
    }
    if (const std::string first = first_text(all, own); own != first)
      fail("it was started as '{}', and rank 0 as '{}'; all ranks need the same arguments", own, first);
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
