#include "core/process.hpp"

#include "core/stopwatch.hpp"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace spargo::detail {
namespace {

/// Counts the threads that are in some kind of section, and lets one thread keep the others out.
struct Gate {
  std::atomic<int> inside = 0;
  std::atomic<pthread_t> closed_by = 0;

  /// Fails while another thread has closed it.
  bool try_enter() {
    ++inside;
    if (const pthread_t closer = closed_by; closer == 0 || closer == pthread_self()) return true;
    --inside;
    return false;
  }

  /// The wait has a bound, because a driver may itself fork within a section.
  void close(double most_seconds) {
    closed_by = pthread_self();
    for (const Stopwatch watch; inside > 0 && watch.seconds() < most_seconds;)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
};

std::atomic<int> forks = 0;
Gate updates, driver_calls;
// Sections nest, and only a thread's outermost one passes the gate.
thread_local int update_depth = 0, driver_depth = 0;

}  // namespace

void watch_forks() {
  const auto before = [] { updates.close(update_depth > 0 ? 0 : 1); };
  const auto in_parent = [] { updates.closed_by = 0; };
  const auto in_child = [] {
    ++forks;
    updates.closed_by = 0;
    updates.inside = update_depth > 0 ? 1 : 0;
    driver_calls.inside = driver_depth > 0 ? 1 : 0;
  };
  [[maybe_unused]] static const int once = pthread_atfork(before, in_parent, in_child);
}

bool is_forked_child() { return forks.load(std::memory_order_relaxed) > 0; }

void Mutex::lock() {
  const int own = 1 + forks.load(std::memory_order_relaxed);
  while (holder_.exchange(own) == own) holder_.wait(own);
}

void Mutex::unlock() {
  holder_ = 0;
  holder_.notify_all();
}

UpdateLock::UpdateLock(Mutex& mutex) : mutex_(mutex) {
  if (update_depth++ == 0)
    while (!updates.try_enter()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  mutex_.lock();
}

UpdateLock::~UpdateLock() {
  mutex_.unlock();
  if (--update_depth == 0) --updates.inside;
}

DriverCall::DriverCall() {
  if (driver_depth++ == 0 && !driver_calls.try_enter()) sleep_until_exit();
}

DriverCall::~DriverCall() {
  if (--driver_depth == 0) --driver_calls.inside;
}

void halt_other_threads() { driver_calls.close(30); }

void sleep_until_exit() {
  for (;;) pause();
}

}  // namespace spargo::detail
