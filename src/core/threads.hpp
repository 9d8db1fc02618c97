#pragma once

// How many threads the CPU uses, and loops over them.

#include "core/thread_pool.hpp"
#include "core/types.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <span>

namespace spargo::detail {

/// OpenMP's setting, which is held to the limit of a container and to `limit_threads` unless OMP_NUM_THREADS
/// is set. It is 1 within an OpenMP region and in a forked child, since others use the cores there.
int thread_count();
/// For a process that shares its cores with other ranks.
void limit_threads(int most);

/// The threads worth waking for about this many simple operations.
int threads_for(offset_t work);

/// Calls body(0) … body(parts - 1), which must not throw. They run side by side as far as threads are free,
/// so a part may wait only for work that has begun.
template <class Body>
void parallel_parts(int parts, const Body& body) {
  if (parts == 1) return body(0);
  run_on_pool(
      parts, [](const void* erased, int part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

/// One of some equal parts of a loop.
struct Share {
  int part = 0, parts = 1;

  offset_t begin(offset_t count) const { return parts == 1 ? 0 : count * part / parts; }
  offset_t end(offset_t count) const { return parts == 1 ? count : count * (part + 1) / parts; }
};

/// Calls body(0) … body(count - 1), with an equal run of them for each thread.
template <class Body>
void parallel_for(offset_t count, int threads, const Body& body) {
  parallel_parts(threads, [&](int part) {
    const Share share{part, threads};
    for (offset_t k = share.begin(count), end = share.end(count); k < end; ++k) body(k);
  });
}

/// Hands out the turns of a loop, a chunk at a time, to whichever thread asks next.
class alignas(64) TurnCounter {
 public:
  TurnCounter(offset_t count, offset_t chunk) : count_(count), chunk_(chunk) {}

  template <class Body>
  void take_turns(const Body& body) {
    for (offset_t first = 0; (first = next_.fetch_add(chunk_, std::memory_order_relaxed)) < count_;)
      for (offset_t k = first, end = std::min(count_, first + chunk_); k < end; ++k) body(k);
  }

 private:
  const offset_t count_, chunk_;
  std::atomic<offset_t> next_ = 0;
};

/// As parallel_for, for turns of unequal cost.
template <class Body>
void parallel_for_uneven(offset_t count, offset_t chunk, int threads, const Body& body) {
  TurnCounter turns(count, chunk);
  parallel_parts(threads, [&](int) { turns.take_turns(body); });
}

/// For tasks in levels, each of which starts when those before it are done. after[k] counts the tasks in the
/// levels before that of task k. A level's tasks go to the threads in turn, unless one is late.
void parallel_levels(std::span<const int> after, int threads, const std::function<void(int task)>& body);

/// Calls body(0) … body(count - 1) on all threads, and rethrows the error of the lowest task that failed.
template <class Body>
void parallel_tasks(offset_t count, const Body& body) {
  std::mutex mutex;
  std::exception_ptr error;
  offset_t failed = count;
  parallel_for_uneven(count, 1, count > 1 ? thread_count() : 1, [&](offset_t task) {
    try {
      body(task);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (task > failed) return;
      failed = task;
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

}  // namespace spargo::detail
