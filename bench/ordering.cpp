// The automatic ordering beside METIS 5, and on one thread beside all. The arguments are files or gallery
// names. Our time includes the elimination tree and its counts, and that of METIS does not.

#include "core/stopwatch.hpp"
#include "io/formats.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <omp.h>

#include <cmath>
#include <filesystem>

namespace {

using namespace spargo;
using namespace spargo::detail;

/// METIS_NodeND, with the 32-bit indices that distributions build it for.
using NodeNd = int (*)(int* vertices, int* start, int* target, int* weights, int* options, int* order,
                       int* place);

template <class Work>
double least_seconds(const Work& work) {
  double least = HUGE_VAL, total = 0;
  for (int round = 0; round < 3 && total < 2; ++round) {
    const Stopwatch watch;
    work();
    least = std::min(least, watch.seconds());
    total += watch.seconds();
  }
  return least;
}

struct Contender {
  double seconds, multiplications;
};

Contender ours(const GraphView& pattern) {
  FillOrdering found;
  const double seconds = least_seconds([&] { found = find_fill_ordering(pattern, {}, nullptr); });
  return {seconds, found.multiplications};
}

Contender metis(NodeNd node_nd, const GraphView& pattern) {
  const Graph whole = symmetrised(pattern, {});
  int vertices = pattern.vertices();
  std::vector<int> start = {0}, target, order(vertices), place(vertices);
  for (int v = 0; v < vertices; ++v) {
    std::ranges::remove_copy(whole.view().neighbours(v), std::back_inserter(target), v);
    start.push_back(static_cast<int>(target.size()));
  }
  const double seconds = least_seconds(
      [&] { node_nd(&vertices, start.data(), target.data(), nullptr, nullptr, order.data(), place.data()); });
  return {seconds, find_fill_ordering(pattern, {Ordering::natural, order}, nullptr).multiplications};
}

}  // namespace

int main(int argc, char** argv) try {
  void* const library = dlopen("libmetis.so.5", RTLD_NOW);
  const auto node_nd = library ? reinterpret_cast<NodeNd>(dlsym(library, "METIS_NodeND")) : nullptr;
  if (!node_nd) fmt::print("METIS is missing\n");
  const int threads = thread_count();
  double scaling = 0, speed = 0, operations = 0, worst = 0;
  for (const char* source : std::span(argv + 1, argv + argc)) {
    const MatrixPtr matrix = load_problem(source, {}).matrix;
    const GraphView pattern = graph_of(*matrix->structure());
    omp_set_num_threads(1);
    const Contender alone = ours(pattern);
    omp_set_num_threads(threads);
    const Contender own = ours(pattern);
    scaling += std::log(alone.seconds / own.seconds) / (argc - 1);
    fmt::print("{:24} {:7.3f} s, {:5.2f}x one thread", std::filesystem::path(source).stem().string(),
               own.seconds, alone.seconds / own.seconds);
    if (node_nd) {
      const Contender peer = metis(node_nd, pattern);
      const double ratio = own.multiplications / peer.multiplications;
      speed += std::log(peer.seconds / own.seconds) / (argc - 1);
      operations += std::log(ratio) / (argc - 1);
      worst = std::max(worst, ratio);
      fmt::print(", {:5.2f}x METIS, with {:.2f} of its operations", peer.seconds / own.seconds, ratio);
    }
    fmt::print("\n");
  }
  fmt::print("{} threads: {:.2f}x one; the target on 16 is 8\n", threads, std::exp(scaling));
  if (node_nd)
    fmt::print("{:.2f}x METIS, target 3; operations {:.2f}, target 1.15; at worst {:.2f}, target 1.4\n",
               std::exp(speed), std::exp(operations), worst);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
