#pragma once

#include "core/process.hpp"

#include <mutex>
#include <optional>

namespace spargo::detail {

/// A value that the first caller makes, under a lock. If making it throws, the next caller tries again; so
/// does a child that was forked meanwhile.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (const T* made = if_made()) return *made;
    const std::lock_guard lock(mutex_);
    if (!is_made_) value_.emplace(make());
    is_made_ = true;
    return *value_;
  }

  /// Null until it has been made.
  const T* if_made() const { return is_made_ ? &*value_ : nullptr; }

 private:
  mutable Mutex mutex_;
  mutable std::optional<T> value_;
  mutable std::atomic<bool> is_made_ = false;
};

}  // namespace spargo::detail
