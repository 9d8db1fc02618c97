#pragma once

#include "core/process.hpp"
#include "krylov/krylov.hpp"

#include <list>

namespace spargo::detail {

/// The workspaces of one set-up. Each running solve has its own, and later solves reuse them.
class WorkspacePool {
 public:
  struct Key {
    std::size_t plan;
    Mode mode;
    bool has_row_weights;
    const Queue* queue;
    int columns;

    bool operator==(const Key&) const = default;
  };

  /// An idle one with that key, or else the one that `make` gives.
  Workspace lease(const Key& key, const std::function<std::unique_ptr<KrylovMethod>()>& make) const;
  /// Of the widest that has been made for the plan, or 1.
  int most_columns(std::size_t plan) const;
  /// Frees the idle ones of more than one column.
  void release_panels() const;

 private:
  struct Entry {
    Key key;
    std::unique_ptr<KrylovMethod> method;
    bool is_busy = false;
  };

  /// The caller holds the lock.
  Workspace lend(Entry& entry) const;

  mutable Mutex mutex_;
  mutable std::list<Entry> entries_;
};

}  // namespace spargo::detail
