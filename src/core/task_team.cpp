#include "core/task_team.hpp"

#include <utility>

namespace spargo::detail {
namespace {

/// Unwinds a task after another has failed. It is never the first error.
struct Abandoned {};

}  // namespace

struct TaskTeam::Loop {
  const std::function<void(offset_t)>& body;
  offset_t count;
  std::atomic<offset_t> next = 0;
  std::atomic<int> helpers = 0;
};

// The lock is held for nanoseconds, so sleeping for it would take far longer than trying again.
std::unique_lock<std::mutex> TaskTeam::locked() {
  for (int turn = 0; turn < 200; ++turn) {
    if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
    __builtin_ia32_pause();
  }
  return std::unique_lock(mutex_);
}

template <class Work>
void TaskTeam::catching(const Work& work) {
  try {
    if (!has_failed_) work();
  } catch (...) {
    const auto lock = locked();
    if (!error_) error_ = std::current_exception();
    has_failed_ = true;
  }
}

void TaskTeam::run(Task first) {
  spawn(std::move(first));
  parallel_parts(threads_, [&](int worker) { work(worker); });
  has_failed_ = false;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void TaskTeam::spawn(Task task) {
  {
    const auto lock = locked();
    waiting_.push_back(std::move(task));
    ++unfinished_;
  }
  news_.add(1);
}

void TaskTeam::work(int worker) {
  while (true) {
    if (worker == 0 && heartbeat_) catching(heartbeat_);
    const int news_so_far = news_.get();
    auto lock = locked();
    // Loops come first, since a task that has begun holds memory.
    const auto open = std::ranges::find_if(loops_, [](const Loop* loop) { return loop->next < loop->count; });
    if (open != loops_.end()) {
      Loop& loop = **open;
      ++loop.helpers;
      lock.unlock();
      take_turns(loop);
      --loop.helpers;
      helpers_done_.add(1);
    } else if (!waiting_.empty()) {
      const Task task = std::move(waiting_.back());
      waiting_.pop_back();
      lock.unlock();
      catching([&] { task(worker); });
      lock = locked();
      if (--unfinished_ == 0) news_.add(1);
    } else if (unfinished_ > 0) {
      lock.unlock();
      news_.wait_for(news_so_far + 1);
    } else {
      return;
    }
  }
}

void TaskTeam::take_turns(Loop& loop) {
  for (offset_t k = loop.next++; k < loop.count; k = loop.next++) catching([&] { loop.body(k); });
}

void TaskTeam::share(offset_t count, const std::function<void(offset_t)>& body) {
  Loop loop{body, count};
  {
    const auto lock = locked();
    loops_.push_back(&loop);
  }
  news_.add(1);
  take_turns(loop);
  {
    const auto lock = locked();
    std::erase(loops_, &loop);
  }
  for (int done = helpers_done_.get(); loop.helpers > 0; done = helpers_done_.get())
    helpers_done_.wait_for(done + 1);
  if (has_failed_) throw Abandoned();
}

void TaskTeam::check_in(int worker) {
  if (has_failed_) throw Abandoned();
  if (worker == 0 && heartbeat_) heartbeat_();
}

void TaskTeam::run_upwards(std::span<const index_t> parent, const NodeTask& task) {
  const auto nodes = static_cast<index_t>(parent.size());
  if (threads_ == 1) {
    for (index_t node = 0; node < nodes; ++node) task(node, 0);
    return;
  }
  std::vector<std::atomic<index_t>> children_left(nodes);
  for (const index_t above : parent)
    if (above >= 0) ++children_left[above];
  std::vector<index_t> leaves;
  for (index_t node = nodes - 1; node >= 0; --node)
    if (children_left[node] == 0) leaves.push_back(node);

  // Whoever finishes a node's last child goes on with the node.
  const auto climb = [&](index_t node, int worker) {
    do {
      task(node, worker);
      node = parent[node];
    } while (node >= 0 && --children_left[node] == 0);
  };
  run([&](int) {
    for (const index_t leaf : leaves) spawn([&climb, leaf](int worker) { climb(leaf, worker); });
  });
}

void TaskTeam::run_downwards(std::span<const index_t> parent, const NodeTask& task) {
  const auto nodes = static_cast<index_t>(parent.size());
  if (threads_ == 1) {
    for (index_t node = nodes - 1; node >= 0; --node) task(node, 0);
    return;
  }
  // Lists of children, in which the roots count as those of one more node.
  std::vector<index_t> last_child(nodes + 1, -1), sibling(nodes);
  for (index_t node = nodes - 1; node >= 0; --node)
    sibling[node] = std::exchange(last_child[parent[node] < 0 ? nodes : parent[node]], node);

  std::function<void(index_t)> spawn_children = [&](index_t node) {
    for (index_t child = last_child[node]; child >= 0; child = sibling[child]) {
      spawn([&, child](int worker) {
        task(child, worker);
        spawn_children(child);
      });
    }
  };
  run([&](int) { spawn_children(nodes); });
}

}  // namespace spargo::detail
