// spargo-mpi: every rank runs `spargo solve` on its share, and rank 0 speaks.

#include "api/mpi/ranks.hpp"
#include "commands.hpp"

#include <mpi.h>

#include <iostream>
#include <span>
#include <sstream>

namespace {

using namespace spargo;

/// What must be the same on all ranks. Each may name its own device.
std::string common_arguments(std::span<char* const> words) {
  std::string line = "spargo-mpi";
  for (std::size_t k = 1; k < words.size(); ++k) {
    const std::string_view word = words[k];
    if (word == "--device") {
      ++k;
    } else if (!word.starts_with("--device=")) {
      line.append(" ").append(word);
    }
  }
  return line;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::stringbuf unheard;
  std::streambuf *out = std::cout.rdbuf(), *err = std::cerr.rdbuf();
  if (rank != 0) std::cout.rdbuf(&unheard), std::cerr.rdbuf(&unheard);
  int status = cli::reporting_errors([&] {
    return api::on_all_ranks(common_arguments({argv, argv + argc}),
                             [&](const api::Team& ranks) { return cli::run(argc, argv, &ranks); });
  });
  std::cout.rdbuf(out), std::cerr.rdbuf(err);
  MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}
