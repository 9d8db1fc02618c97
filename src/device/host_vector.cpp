#include "device/host_vector.hpp"

#include "device/memory.hpp"

namespace spargo::detail {
namespace {

constexpr std::size_t least_pooled_bytes = std::size_t{1} << 16;
/// The block's owner is kept in the cache line before it.
constexpr std::size_t header_bytes = 64;

}  // namespace

void* allocate_on_host(std::size_t bytes) {
  if (bytes < least_pooled_bytes) return ::operator new(bytes);
  auto owner = std::make_unique<Memory>(host_queue(), header_bytes + bytes);
  auto* const start = static_cast<std::byte*>(owner->handle());
  *reinterpret_cast<Memory**>(start) = owner.release();
  return start + header_bytes;
}

void release_on_host(void* memory, std::size_t bytes) noexcept {
  if (bytes < least_pooled_bytes) return ::operator delete(memory);
  delete *reinterpret_cast<Memory**>(static_cast<std::byte*>(memory) - header_bytes);
}

}  // namespace spargo::detail
