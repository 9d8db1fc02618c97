#include "device/pool.hpp"

#include "core/error.hpp"
#include "device/backend.hpp"

#include <algorithm>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace spargo::detail {
namespace {

constexpr std::size_t granule = 256;
constexpr std::size_t most_kept_blocks = 1024;  // Bounds the search in take.

double megabytes(std::size_t bytes) { return static_cast<double>(bytes) / 1e6; }

/// AddressSanitizer would otherwise take all of a block for usable, also while it is kept. It cannot
/// see a read of what was never written, so those bytes become NaN.
void mark_usable([[maybe_unused]] const Context& context, [[maybe_unused]] const Pool::Block& block,
                 [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  if (!context.is_host()) return;
  ASAN_POISON_MEMORY_REGION(block.handle, block.bytes);
  ASAN_UNPOISON_MEMORY_REGION(block.handle, bytes);
  std::fill_n(static_cast<unsigned char*>(block.handle), bytes, 0xff);
#endif
}

}  // namespace

Pool::Block Pool::take(const Queue& queue, std::size_t wanted) {
  if (wanted == 0) return {};
  const std::size_t bytes = (wanted + granule - 1) / granule * granule;
  const UpdateLock lock(mutex_);
  const auto refuse = [&](std::string_view why) {
    throw OutOfMemory(fmt::format("{} is out of memory: {:.6g} MB are needed, {:.6g} MB are in use, and {}",
                                  context_.info().name, megabytes(bytes), megabytes(use_.in_use), why));
  };
  if (until_refusal_ > 0 && --until_refusal_ == 0) refuse("a test refused");
  if (bytes > use_.limit || use_.in_use > use_.limit - bytes)
    refuse(fmt::format("the limit is {:.6g} MB", megabytes(use_.limit)));

  Block block{nullptr, bytes, &queue};
  const std::size_t largest = std::min(bytes + bytes / 4, use_.limit - use_.in_use);
  auto fit = kept_.end();
  for (auto kept = kept_.begin(); kept != kept_.end() && (fit == kept_.end() || fit->bytes > bytes); ++kept)
    if (kept->queue == &queue && kept->bytes >= bytes &&
        kept->bytes <= (fit == kept_.end() ? largest : fit->bytes - 1))
      fit = kept;
  if (fit != kept_.end()) {
    block = *fit;
    kept_.erase(fit);
  } else {
    // Sizes that never come back must not pile up: hold at most twice the peak.
    const std::size_t peak = std::max(use_.peak, use_.in_use + bytes);
    shrink_to(std::min(use_.limit, 2 * peak) - bytes);
    block.handle = context_.allocate(bytes);
    if (!block.handle) {
      shrink_to(0);
      block.handle = context_.allocate(bytes);
    }
    if (!block.handle) refuse("the device refused");
    use_.held += bytes;
    ++device_allocations_;
  }
  use_.in_use += block.bytes;
  use_.peak = std::max(use_.peak, use_.in_use);
  mark_usable(context_, block, wanted);
  return block;
}

void Pool::give(const Block& block) noexcept {
  if (!block.handle) return;
  mark_usable(context_, block, 0);
  const UpdateLock lock(mutex_);
  use_.in_use -= block.bytes;
  try {
    kept_.push_front(block);
  } catch (const std::bad_alloc&) {
    context_.release(block.handle);
    use_.held -= block.bytes;
  }
  shrink_to(use_.limit);
}

void Pool::shrink_to(std::size_t held) noexcept {
  while (!kept_.empty() && (use_.held > held || kept_.size() > most_kept_blocks)) {
    context_.release(kept_.back().handle);
    use_.held -= kept_.back().bytes;
    kept_.pop_back();
  }
}

void Pool::trim(const Queue* queue) noexcept {
  const UpdateLock lock(mutex_);
  kept_.remove_if([&](const Block& block) {
    if (queue && block.queue != queue) return false;
    context_.release(block.handle);
    use_.held -= block.bytes;
    return true;
  });
}

MemoryUse Pool::use() {
  const UpdateLock lock(mutex_);
  return use_;
}

void Pool::set_limit(std::size_t bytes) {
  const UpdateLock lock(mutex_);
  use_.limit = bytes;
  shrink_to(bytes);
}

void Pool::reset_peak() {
  const UpdateLock lock(mutex_);
  use_.peak = use_.in_use;
}

std::size_t Pool::refuse_request(std::size_t number) {
  const UpdateLock lock(mutex_);
  return std::exchange(until_refusal_, number);
}

std::size_t Pool::device_allocations() {
  const UpdateLock lock(mutex_);
  return device_allocations_;
}

}  // namespace spargo::detail
