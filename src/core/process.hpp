#pragma once

// What a fork or the end of the process means for threads that are at work in the library.

#include <atomic>

namespace spargo::detail {

/// Notes forks from now on. Called before anything that a child could not inherit is started.
void watch_forks();
/// Whether this process was forked from one that had used the library.
bool is_forked_child();

/// A mutex that a forked child finds unlocked, since the thread that held it does not exist there.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  /// 0, or one more than the number of forks that led to the holder's process.
  std::atomic<int> holder_ = 0;
};

/// A lock for a short change to shared bookkeeping. A fork waits for it, so no child sees half of the change.
class UpdateLock {
 public:
  explicit UpdateLock(Mutex& mutex);
  ~UpdateLock();
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;

 private:
  Mutex& mutex_;
};

/// Marks a call into a driver or its compiler, which can crash while the process runs their exit handlers.
class DriverCall {
 public:
  DriverCall();
  ~DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
};

/// For a process that is about to exit. It waits for the driver calls of other threads, and any other thread
/// that starts one from now on sleeps instead.
void halt_other_threads();

[[noreturn]] void sleep_until_exit();

}  // namespace spargo::detail
