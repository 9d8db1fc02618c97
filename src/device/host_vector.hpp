#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace spargo::detail {

/// A large block comes from the pool of the device "cpu", so it obeys that limit and is seldom new to the
/// process. Page faults would otherwise take longer than most passes over a graph.
void* allocate_on_host(std::size_t bytes);
void release_on_host(void* memory, std::size_t bytes) noexcept;

template <class T>
struct HostAllocator {
  using value_type = T;

  HostAllocator() = default;
  template <class U>
  HostAllocator(const HostAllocator<U>&) {}
  bool operator==(const HostAllocator&) const = default;

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_on_host(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { release_on_host(memory, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)

  template <class U>
  void construct(U* place) {
    if constexpr (!std::is_trivially_copyable_v<U>) ::new (static_cast<void*>(place)) U;
  }
};

/// Unlike std::vector, it leaves plain elements uninitialised unless it is given their value.
template <class T>
using HostVector = std::vector<T, HostAllocator<T>>;

}  // namespace spargo::detail
