#pragma once

#include <cstddef>
#include <memory>

namespace spargo::detail {

/// An allocator for std::allocate_shared, for small objects that come and go in dozens. Each thread keeps the
/// blocks that it freed; malloc keeps only seven of a size, and takes a lock for the rest.
template <class T>
class Recycling {
 public:
  using value_type = T;

  Recycling() = default;
  template <class Other>
  Recycling(const Recycling<Other>&) {}

  T* allocate(std::size_t) { return count_ > 0 ? kept_[--count_] : std::allocator<T>().allocate(1); }

  void deallocate(T* block, std::size_t) {
    if (count_ == most || closed_) return std::allocator<T>().deallocate(block, 1);
    thread_local const Closer closer;
    kept_[count_++] = block;
  }

  bool operator==(const Recycling&) const = default;

 private:
  /// At the thread's end. Globals may still free blocks after that.
  struct Closer {
    ~Closer() {
      closed_ = true;
      while (count_ > 0) std::allocator<T>().deallocate(kept_[--count_], 1);
    }
  };

  static constexpr int most = 64;
  static inline thread_local T* kept_[most] = {};
  static inline thread_local int count_ = 0;
  static inline thread_local bool closed_ = false;
};

}  // namespace spargo::detail
