#pragma once

#include <spargo/device.hpp>

#include <cstddef>
#include <list>

#include "core/process.hpp"

namespace spargo::detail {

class Context;

/// Keeps freed blocks for reuse. A block goes back to the queue that it was taken for, so its next
/// owner's work follows the last one's, and freeing never waits.
class Pool {
 public:
  struct Block {
    void* handle = nullptr;
    std::size_t bytes = 0;
    const Queue* queue = nullptr;
  };

  Pool(Context& context, std::size_t limit) : context_(context) { use_.limit = limit; }

  /// Throws OutOfMemory.
  Block take(const Queue& queue, std::size_t wanted);
  void give(const Block& block) noexcept;
  /// Releases the blocks kept for one queue, or for all.
  void trim(const Queue* queue = nullptr) noexcept;

  MemoryUse use();
  void set_limit(std::size_t bytes);
  void reset_peak();
  /// How often the device itself was asked for memory.
  std::size_t device_allocations();
  /// For tests: of the requests from now on, refuses the one with this number, counted from 1. Gives what was
  /// left of the last such count.
  std::size_t refuse_request(std::size_t number);

 private:
  void shrink_to(std::size_t held) noexcept;

  Context& context_;
  Mutex mutex_;
  std::list<Block> kept_;  // Most recently freed first.
  MemoryUse use_;
  std::size_t device_allocations_ = 0, until_refusal_ = 0;
};

}  // namespace spargo::detail
