// The CPU as a device. Its work is done when a call returns, so its streams and events hold nothing.

#include "core/cgroup.hpp"
#include "core/error.hpp"
#include "core/threads.hpp"
#include "device/backend.hpp"
#include "device/cpu/simd.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace spargo::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{1} << 21;

/// Calls work(offset, bytes) on all threads, so that each page is first touched near a thread that uses it.
template <class Work>
void in_pieces(std::size_t bytes, const Work& work) {
  constexpr std::size_t piece = std::size_t{1} << 18;
  if (bytes <= piece) return work(0, bytes);
  parallel_for(divide_up(static_cast<offset_t>(bytes), piece), thread_count(),
               [&](offset_t k) { work(k * piece, std::min(piece, bytes - k * piece)); });
}

void copy(void* target, const void* source, std::size_t bytes) {
  in_pieces(bytes, [&](std::size_t offset, std::size_t size) {
    std::memcpy(static_cast<std::byte*>(target) + offset, static_cast<const std::byte*>(source) + offset,
                size);
  });
}

class Done final : public Marker {
 public:
  bool ready() const override { return true; }
  void wait() const override {}
};

class CpuQueue final : public Queue {
 public:
  using Queue::Queue;

  void upload(void* target, std::size_t offset, const void* source, std::size_t bytes, bool) override {
    copy(static_cast<std::byte*>(target) + offset, source, bytes);
  }
  void download(void* target, void* source, std::size_t offset, std::size_t bytes, bool) override {
    copy(target, static_cast<std::byte*>(source) + offset, bytes);
  }
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    void* memory = std::malloc(bytes);
    if (!memory) throw OutOfMemory("the host is out of memory");
    return {memory, std::free};
  }
  void clear(void* target, std::size_t bytes) override {
    in_pieces(bytes, [&](std::size_t offset, std::size_t size) {
      std::memset(static_cast<std::byte*>(target) + offset, 0, size);
    });
  }
  std::shared_ptr<Marker> mark() override { return std::make_shared<Done>(); }
  void wait_for(const Marker&) override {}
  void finish() override {}
};

class CpuContext final : public Context {
 public:
  explicit CpuContext(const DeviceInfo& info) : Context(info, {}) {}

  // The address that malloc gave is kept just before the block.
  void* allocate(std::size_t bytes) override {
    // Large vectors start at different places in a page, or the same entry of each would share a cache set.
    const bool large = bytes >= 2 * huge_page;
    const std::size_t lead = cache_line * (large ? 1 + stagger_++ * 37 % 512 : 1);
    void* start = nullptr;
    if (posix_memalign(&start, large ? huge_page : cache_line, lead + bytes) != 0) return nullptr;
    if (large) madvise(start, lead + bytes, MADV_HUGEPAGE);
    void** block = static_cast<void**>(start) + lead / sizeof(void*);
    block[-1] = start;
    return block;
  }

  void release(void* handle) noexcept override { std::free(static_cast<void**>(handle)[-1]); }

 private:
  QueuePtr new_queue(std::optional<void*>) override { return std::make_shared<CpuQueue>(shared_from_this()); }

  std::atomic<std::size_t> stagger_ = 0;
};

std::vector<DeviceInfo> list_cpu() {
  const int threads = thread_count();
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {{.name = "cpu",
           .description =
               fmt::format("{} thread{}, {}", threads, threads == 1 ? "" : "s", to_string(simd_level())),
           .available = true,
           .doubles = true,
           .memory = static_cast<std::size_t>(std::min(installed, cgroup_limits().bytes))}};
}

}  // namespace

Backend cpu_backend() {
  return {"cpu", list_cpu, [](int, const DeviceInfo& info) -> std::shared_ptr<Context> {
            return std::make_shared<CpuContext>(info);
          }};
}

}  // namespace spargo::detail
