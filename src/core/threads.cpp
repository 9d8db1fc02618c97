#include "core/threads.hpp"

#include "core/cgroup.hpp"
#include "core/log.hpp"
#include "core/process.hpp"

#include <omp.h>

#include <climits>
#include <cmath>
#include <vector>

namespace spargo::detail {
namespace {
std::atomic<int> thread_limit = INT_MAX;
}

int thread_count() {
  watch_forks();
  if (is_forked_child() || omp_in_parallel()) return 1;
  static const bool is_set = !environment("OMP_NUM_THREADS").empty();
  if (is_set) return omp_get_max_threads();
  const int wanted = std::min(omp_get_max_threads(), thread_limit.load(std::memory_order_relaxed));
  return static_cast<int>(std::min<double>(wanted, std::ceil(cgroup_limits().cores)));
}

void limit_threads(int most) { thread_limit = std::max(most, 1); }

int threads_for(offset_t work) {
  constexpr offset_t least_work = 16384;
  constexpr offset_t least_per_thread = 2048;
  return work < least_work ? 1
                           : static_cast<int>(std::min<offset_t>(thread_count(), work / least_per_thread));
}

void parallel_levels(std::span<const int> after, int threads, const std::function<void(int task)>& body) {
  const auto count = static_cast<int>(after.size());
  const auto first_from = [&](int task, int lane) {
    while (task < count && (task - after[task]) % threads != lane) ++task;
    return task;
  };
  struct alignas(64) Lane {
    std::atomic<int> next;
  };
  std::vector<Lane> lanes(threads);
  for (int lane = 0; lane < threads; ++lane) lanes[lane].next = first_from(0, lane);

  // A task is taken only once it can start, so a thread that loses its core while it waits holds up nobody.
  FinishCount finished;
  const auto run_if_ready = [&](int lane, int task, int next) {
    if (finished.get() < after[task] || !lanes[lane].next.compare_exchange_strong(task, next)) return false;
    body(task);
    finished.add(1);
    return true;
  };
  parallel_parts(threads, [&](int own) {
    bool others_are_late = false;
    for (int task = lanes[own].next; task < count; task = lanes[own].next) {
      const int next = first_from(task + 1, own);
      if (!others_are_late) finished.poll_for(after[task]);
      if (run_if_ready(own, task, next)) continue;
      const int seen = finished.get();
      others_are_late = false;
      for (int step = 1; step < threads; ++step) {
        const int lane = (own + step) % threads, waiting = lanes[lane].next;
        if (waiting < count) others_are_late |= run_if_ready(lane, waiting, first_from(waiting + 1, lane));
      }
      if (!others_are_late && seen < after[task]) finished.wait_for(seen + 1);
    }
  });
}

}  // namespace spargo::detail
