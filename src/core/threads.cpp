#include "core/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

namespace spargo::detail {
namespace {
std::atomic<bool> forked = false;
}

void watch_forks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked_child() { return forked.load(std::memory_order_relaxed); }

int thread_count() {
  watch_forks();
  return is_forked_child() ? 1 : omp_get_max_threads();
}

// All threads or one: libgomp ends the threads that a smaller team leaves out, and starts them again later.
int threads_for(offset_t work) {
  constexpr offset_t least_work = 16384;
  constexpr offset_t least_per_thread = 2048;
  if (work < least_work) return 1;
  const int threads = thread_count();
  return work < threads * least_per_thread ? 1 : threads;
}

}  // namespace spargo::detail
