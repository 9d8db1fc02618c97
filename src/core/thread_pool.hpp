#pragma once

#include <atomic>

namespace spargo::detail {

using PartFunction = void (*)(const void* body, int part);

/// Calls function(body, part) once for each part, on this thread and on those of the pool that are free.
void run_on_pool(int parts, PartFunction function, const void* body) noexcept;

/// A count of finished work that threads wait for: by polling at first, and then asleep.
class alignas(64) FinishCount {
 public:
  void add(int count);
  int get() const { return count_; }
  void wait_for(int count);
  /// Gives up once the count has stood still for longer than a small task takes.
  void poll_for(int count) const;
  /// Only while no thread waits.
  void reset() { count_.store(0, std::memory_order_relaxed); }

 private:
  std::atomic<int> count_ = 0;
  alignas(64) std::atomic<int> sleepers_ = 0;
};

}  // namespace spargo::detail
