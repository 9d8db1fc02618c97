#pragma once

#include "core/threads.hpp"

#include <vector>

namespace spargo::detail {

/// Threads for work in the shape of a tree. Low in the tree there are many tasks, and each thread takes its
/// own. Near the root there are few, and the idle threads join the loops within those.
class TaskTeam {
 public:
  /// No two tasks that run at once have the same `worker`, which is under the number of threads.
  using Task = std::function<void(int worker)>;

  /// The calling thread calls `heartbeat` between its pieces of work. It may throw to end them all.
  explicit TaskTeam(int threads, std::function<void()> heartbeat = nullptr)
      : threads_(threads), heartbeat_(std::move(heartbeat)) {}

  int threads() const { return threads_; }

  /// Runs the task and all that it spawns, and rethrows the first error of any.
  void run(Task first);
  /// The latest task is the next to start.
  void spawn(Task task);

  /// Runs each node of a forest after its children, or after its parent. A parent has a higher number than
  /// its children, or is -1.
  using NodeTask = std::function<void(index_t node, int worker)>;
  void run_upwards(std::span<const index_t> parent, const NodeTask& task);
  void run_downwards(std::span<const index_t> parent, const NodeTask& task);

  /// Within a task: calls body(0) … body(count - 1), with the help of any idle threads.
  template <class Body>
  void for_each(offset_t count, const Body& body) {
    if (threads_ > 1 && count > 1) return share(count, std::cref(body));
    for (offset_t k = 0; k < count; ++k) body(k);
  }

  /// Within a long task: gives the heartbeat its turn, and throws once any task has failed.
  void check_in(int worker);

 private:
  struct Loop;

  void share(offset_t count, const std::function<void(offset_t)>& body);
  void work(int worker);
  void take_turns(Loop& loop);
  std::unique_lock<std::mutex> locked();
  template <class Work>
  void catching(const Work& work);

  int threads_;
  std::function<void()> heartbeat_;
  std::mutex mutex_;
  std::vector<Task> waiting_;
  std::vector<Loop*> loops_;
  offset_t unfinished_ = 0;
  std::exception_ptr error_;
  std::atomic<bool> has_failed_ = false;
  FinishCount news_, helpers_done_;
};

}  // namespace spargo::detail
