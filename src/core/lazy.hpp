#pragma once

#include <mutex>
#include <optional>

namespace spargo::detail {

/// A value that the first caller makes, under a lock. If making it throws, the next caller tries again.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

  /// Null until it has been made.
  const T* if_made() const {
    const std::lock_guard lock(mutex_);
    return value_ ? &*value_ : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace spargo::detail
