// The CPU's worker threads. They are not OpenMP's, for two reasons. An OpenMP region waits for every thread
// of its team, so one that has lost its core to another process stalls them all; here a part whose thread has
// not begun it is taken by whoever is free. And libgomp hangs in a child that was forked after any library
// used it.

#include "core/thread_pool.hpp"

#include "core/log.hpp"

#include <linux/futex.h>
#include <omp.h>
#include <sched.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <deque>
#include <new>
#include <thread>
#include <vector>

namespace spargo::detail {
namespace {

using Clock = std::chrono::steady_clock;

// std::atomic::wait yields its core before it sleeps, which costs a whole time slice on a busy machine.
void sleep_while(std::atomic<int>& word, int value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}

void wake_all(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

/// Where OMP_PROC_BIND has bound the calling thread to one place, the workers must not all inherit it.
void bind_to_place(int worker) {
  const int places = omp_get_num_places();
  if (places == 0) return;
  std::vector<int> processors(omp_get_place_num_procs(worker % places));
  omp_get_place_proc_ids(worker % places, processors.data());
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int processor : processors) CPU_SET(processor, &set);
  sched_setaffinity(0, sizeof set, &set);
}

std::atomic<int> pool_threads = 1;

/// More threads take longer to wake, so they wait longer before they sleep.
std::chrono::microseconds polling_time() {
  static const bool is_passive = strcasecmp(environment("OMP_WAIT_POLICY").c_str(), "passive") == 0;
  return std::chrono::microseconds(
      is_passive ? 0 : 100 * std::min(pool_threads.load(std::memory_order_relaxed), 20));
}

template <class Condition>
bool becomes_true(const Condition& condition, std::chrono::microseconds time) {
  if (condition()) return true;
  for (const auto deadline = Clock::now() + time; Clock::now() < deadline;) {
    for (int turn = 0; turn < 16; ++turn) {
      __builtin_ia32_pause();
      if (condition()) return true;
    }
  }
  return false;
}

class ThreadPool {
 public:
  /// False where the pool is at work for another caller, or for this one further up.
  bool try_run(int parts, PartFunction function, const void* body) {
    if (in_use_.exchange(true, std::memory_order_acquire)) return false;
    add_workers(parts - 1);
    function_ = function;
    body_ = body;
    workers_ = parts - 1;
    finished_.reset();
    for (int worker = 0; worker < workers_; ++worker)
      offers_[worker].is_open.store(true, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (sleepers_ > 0) {
      ++wake_calls_;
      wake_all(wake_calls_);
    }
    function(body, 0);
    finished_.wait_for(workers_ - take_open_parts(0));
    in_use_.store(false, std::memory_order_release);
    return true;
  }

 private:
  /// Worker k is offered part k + 1, so that it meets the same memory in one loop after another.
  struct alignas(64) Offer {
    std::atomic<bool> is_open = false;

    bool take() { return is_open.load(std::memory_order_relaxed) && is_open.exchange(false); }
  };

  void add_workers(int wanted) {
    for (auto worker = static_cast<int>(offers_.size()); worker < wanted; ++worker) {
      Offer& offer = offers_.emplace_back();
      ++pool_threads;
      try {
        std::thread([this, worker, &offer] { work(worker, offer); }).detach();
      } catch (const std::system_error& error) {
        log(Level::info, "a thread could not be started, so others take its work: {}", error.what());
      }
    }
  }

  /// Gives how many it ran.
  int take_open_parts(int first) {
    int taken = 0;
    for (int step = 0; step < workers_; ++step) {
      const int worker = (first + step) % workers_;
      if (!offers_[worker].take()) continue;
      function_(body_, worker + 1);
      ++taken;
    }
    return taken;
  }

  void work(int worker, Offer& offer) {
    bind_to_place(worker);
    for (;;) {
      if (!becomes_true([&] { return offer.take(); }, polling_time())) {
        const int calls = wake_calls_;
        ++sleepers_;
        if (!offer.is_open) sleep_while(wake_calls_, calls);
        --sleepers_;
        continue;
      }
      function_(body_, worker + 1);
      finished_.add(1 + take_open_parts(worker + 1));
    }
  }

  std::deque<Offer> offers_;
  // The present job. Only the holder of an unfinished part reads it.
  alignas(64) PartFunction function_ = nullptr;
  const void* body_ = nullptr;
  int workers_ = 0;
  FinishCount finished_;
  alignas(64) std::atomic<int> sleepers_ = 0;
  std::atomic<int> wake_calls_ = 0;
  std::atomic<bool> in_use_ = false;
};

}  // namespace

void FinishCount::add(int count) {
  count_ += count;
  if (sleepers_ > 0) wake_all(count_);
}

void FinishCount::poll_for(int count) const {
  const auto patience = std::min(polling_time(), std::chrono::microseconds(50));
  for (int seen = count_; seen < count; seen = count_)
    if (becomes_true([&] { return count_ >= count; }, patience) || count_ == seen) return;
}

void FinishCount::wait_for(int count) {
  if (becomes_true([&] { return count_ >= count; }, polling_time())) return;
  ++sleepers_;
  for (int seen = count_; seen < count; seen = count_) sleep_while(count_, seen);
  --sleepers_;
}

void run_on_pool(int parts, PartFunction function, const void* body) noexcept {
  // Never destroyed, so any thread may use it at exit.
  static auto* const pool = new (std::nothrow) ThreadPool;
  if (pool && pool->try_run(parts, function, body)) return;
  for (int part = 0; part < parts; ++part) function(body, part);
}

}  // namespace spargo::detail
