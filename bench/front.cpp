// The dense update of one large front beside cuBLAS's dgemm of the same shape. The arguments are the device,
// the front's rows and its pivots. The update needs only a triangle, so the two are compared by their rates.

#include <spargo/spargo.hpp>

#include "core/stopwatch.hpp"
#include "direct/gpu/elimination.hpp"
#include "expression/program.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace {

using namespace spargo;
using namespace spargo::detail;

/// A front, and a root for its contribution block.
Symbolic two_fronts(index_t rows, index_t pivots) {
  Symbolic tree;
  tree.row_at.resize(rows);
  tree.first_pivot = {0, pivots, rows};
  tree.parent = {1, -1};
  tree.rest.start = {0, rows - pivots, rows - pivots};
  return tree;
}

double least_seconds_on(Queue& queue, const std::function<void()>& work) {
  double least = HUGE_VAL;
  for (int round = 0; round < 6; ++round) {
    queue.finish();
    const Stopwatch watch;
    for (int k = 0; k < 3; ++k) work();
    queue.finish();
    least = std::min(least, watch.seconds() / 3);
  }
  return least;
}

/// C ← C − A Bᵀ on the queue, for a square C. Null where cuBLAS is missing.
std::function<void()> dgemm_on(Queue& queue, int size, int depth, void* a, void* b, int lead, void* c) {
  void* const library = dlopen("libcublas.so", RTLD_NOW);
  if (!library || queue.context().capabilities().dialect != Dialect::cuda) return nullptr;
  using Dgemm = int (*)(void*, int, int, int, int, int, const double*, void*, int, void*, int, const double*,
                        void*, int);
  void* handle = nullptr;
  if (reinterpret_cast<int (*)(void**)>(dlsym(library, "cublasCreate_v2"))(&handle) != 0) return nullptr;
  reinterpret_cast<int (*)(void*, void*)>(dlsym(library, "cublasSetStream_v2"))(handle, queue.native());
  return [=, dgemm = reinterpret_cast<Dgemm>(dlsym(library, "cublasDgemm_v2"))] {
    constexpr int plain = 0, transposed = 1;
    const double alpha = -1, beta = 1;
    if (dgemm(handle, plain, transposed, size, size, depth, &alpha, a, lead, b, lead, &beta, c, size) != 0)
      throw Error("dgemm failed");
  };
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device(argc > 1 ? argv[1] : "cuda");
  const index_t rows = argc > 2 ? std::stoi(argv[2]) : 8000,
                pivots = argc > 3 ? std::stoi(argv[3]) : rows / 4;
  const QueuePtr& queue = Access::queue(device);
  if (queue->context().is_host() || pivots < 1 || pivots >= rows)
    throw Error("give a GPU, and more rows than pivots");
  DeviceSchedule schedule = place_fronts(two_fronts(rows, pivots), HUGE_VAL);
  add_jobs(schedule, 1, blocks_in_update(Type::f64));
  const DeviceFront& front = schedule.fronts[0];

  const auto random = [&](offset_t size, std::uint32_t seed) {
    return evaluated(queue, pseudorandom(size, Type::f64, seed));
  };
  const Array panels = random(schedule.panel_entries, 12345),
              workspace = random(schedule.workspace_entries, 54321);
  const auto jobs = Buffer<FrontJob>::from_host(queue, schedule.jobs);
  const auto fronts = Buffer<DeviceFront>::from_host(queue, schedule.fronts);
  const ValueBuffer lower(panels.memory, 0), upper(workspace.memory, 0);
  const DenseUpdates updates{queue, Type::f64, 1, jobs, fronts, lower, upper, upper, 0};
  const auto update = [&] { updates.run(schedule.batches[0].contributions, 0, pivots); };

  const offset_t lead = panel_lead(front), last_row = dialect::padded_rows(pivots) + front.rest - 1;
  const auto last_row_of = [&](const Array& all, offset_t panel) {
    return slice(all, panel + last_row, pivots, lead);
  };
  const Term product = last_row_of(panels, front.panel) * last_row_of(workspace, front.upper_panel);
  const offset_t corner =
      front.contribution + offset_t{front.rest - 1} * (dialect::padded_rows(front.rest) + 1);
  const double wanted = buffer_of<double>(workspace).read(corner) -
                        value_of(evaluate_scalar(product, Type::f64, Reduction::sum));
  update();
  if (!(std::abs(buffer_of<double>(workspace).read(corner) - wanted) < 1e-9))
    throw Error("the update is wrong");

  const double operations = 1.0 * pivots * front.rest * front.rest;
  const double ours = operations / least_seconds_on(*queue, update);
  fmt::print("{} rows, {} pivots: {:.1f} TFLOP/s", rows, pivots, ours / 1e12);
  const Array other = random(lead * pivots, 777);
  const auto dgemm = dgemm_on(*queue, front.rest, pivots, lower.handle(), other.memory->handle(),
                              static_cast<int>(lead), upper.handle());
  if (!dgemm) return fmt::print("; cuBLAS is missing\n"), 0;
  const double theirs = 2 * operations / least_seconds_on(*queue, dgemm);
  fmt::print(", {:.2f} of dgemm's {:.1f}; the target at 8000 rows is 0.8\n", ours / theirs, theirs / 1e12);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
