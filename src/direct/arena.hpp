#pragma once

// The memory of a factorisation comes from the pool in chunks of one size, so the chunks that fronts give
// back go on to hold factors, and nothing is lost to fragmentation.

#include "device/host_vector.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace spargo::detail {

inline constexpr std::size_t cache_line_bytes = 64;
/// The least for which the pool asks for huge pages.
inline constexpr std::size_t largest_chunk_bytes = std::size_t{4} << 20;

/// Uninitialised bytes that start a cache line. A loop may read a vector past their end.
class Chunk {
 public:
  Chunk() = default;
  explicit Chunk(std::size_t bytes) : bytes_(bytes + 2 * cache_line_bytes) {}

  std::byte* data() {
    return bytes_.data() + -reinterpret_cast<std::uintptr_t>(bytes_.data()) % cache_line_bytes;
  }
  std::size_t size() const { return bytes_.empty() ? 0 : bytes_.size() - 2 * cache_line_bytes; }

 private:
  HostVector<std::byte> bytes_;
};

/// Hands out one piece after another, and gives all back at once.
class alignas(cache_line_bytes) Arena {
 public:
  explicit Arena(std::size_t chunk_bytes) : chunk_bytes_(chunk_bytes) {}

  template <class T>
  T* take(std::size_t count) {
    used_ = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
    const std::size_t bytes = count * sizeof(T);
    if (chunks_.empty() || used_ + bytes > chunks_.back().size()) {
      chunks_.emplace_back(std::max(bytes, chunk_bytes_));
      used_ = 0;
    }
    used_ += bytes;
    return reinterpret_cast<T*>(chunks_.back().data() + (used_ - bytes));
  }

 private:
  std::size_t chunk_bytes_, used_ = 0;
  std::vector<Chunk> chunks_;
};

/// One thread's chunks for fronts. The small ones are kept by size, and the latest is used first, since it is
/// still in the cache.
class FrontMemory {
 public:
  explicit FrontMemory(std::size_t chunk_bytes) : chunk_bytes_(chunk_bytes) {}

  /// It has at least `least` bytes, and all that are `wanted` if a chunk can.
  Chunk take(std::size_t least, std::size_t wanted) {
    const std::size_t bytes =
        std::max(std::bit_ceil(std::max(std::min(wanted, chunk_bytes_), smallest)), least);
    std::vector<Chunk>& kept = kept_[std::bit_width(bytes)];
    if (kept.empty() || kept.back().size() < bytes) return Chunk(bytes);
    Chunk chunk = std::move(kept.back());
    kept.pop_back();
    return chunk;
  }

  void give(Chunk chunk) {
    std::vector<Chunk>& kept = kept_[std::bit_width(chunk.size())];
    if (chunk.size() > 0 && chunk.size() * (kept.size() + 1) <= most_kept_of_a_size)
      kept.push_back(std::move(chunk));
  }

 private:
  static constexpr std::size_t smallest = 1024, most_kept_of_a_size = std::size_t{1} << 20;

  std::size_t chunk_bytes_;
  std::array<std::vector<Chunk>, 65> kept_;
};

}  // namespace spargo::detail
