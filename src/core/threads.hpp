#pragma once

#include "core/types.hpp"

#include <exception>

namespace spargo::detail {

/// Notes forks from now on. Called before anything that a child could not inherit is started.
void watch_forks();
/// Whether this process was forked from one that had used the library.
bool is_forked_child();

/// OpenMP's thread count; 1 in a forked child, where libgomp would wait for threads that are gone.
int thread_count();

/// The threads worth waking for about this many simple operations.
int threads_for(offset_t work);

/// Calls body(0) … body(count - 1) on all threads, and rethrows the error of the lowest task that failed.
template <class Body>
void parallel_tasks(offset_t count, const Body& body) {
  std::exception_ptr error;
  offset_t failed = count;
#pragma omp parallel for schedule(dynamic) num_threads(count > 1 ? thread_count() : 1)
  for (offset_t task = 0; task < count; ++task) {
    try {
      body(task);
    } catch (...) {
#pragma omp critical(spargo_task_error)
      if (task < failed) {
        failed = task;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace spargo::detail
