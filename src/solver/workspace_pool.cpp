#include "solver/workspace_pool.hpp"

namespace spargo::detail {

Workspace WorkspacePool::lend(Entry& entry) const {
  const auto give_back = [this, &entry](KrylovMethod*) {
    const UpdateLock lock(mutex_);
    entry.is_busy = false;
  };
  entry.is_busy = true;
  return {entry.method.get(), give_back};
}

Workspace WorkspacePool::lease(const Key& key,
                               const std::function<std::unique_ptr<KrylovMethod>()>& make) const {
  {
    const UpdateLock lock(mutex_);
    for (Entry& entry : entries_)
      if (!entry.is_busy && entry.key == key) return lend(entry);
  }
  // Making one may compile kernels, so other solves must not have to wait for it.
  std::unique_ptr<KrylovMethod> made = make();
  const UpdateLock lock(mutex_);
  entries_.push_back({key, std::move(made)});
  return lend(entries_.back());
}

int WorkspacePool::most_columns(std::size_t plan) const {
  const UpdateLock lock(mutex_);
  int most = 1;
  for (const Entry& entry : entries_)
    if (entry.key.plan == plan) most = std::max(most, entry.key.columns);
  return most;
}

void WorkspacePool::release_panels() const {
  const UpdateLock lock(mutex_);
  entries_.remove_if([](const Entry& entry) { return !entry.is_busy && entry.key.columns > 1; });
}

}  // namespace spargo::detail
