#include "device/host_memory.hpp"

#include "core/error.hpp"
#include "device/backend.hpp"

#include <malloc.h>

namespace spargo::detail {

void check_host_memory(std::string_view what, double bytes) {
  const MemoryUse use = host_queue()->context().pool().use();
  const double available = static_cast<double>(use.limit) - static_cast<double>(use.in_use);
  if (bytes > available)
    throw OutOfMemory(fmt::format("{} would need about {:.3g} GB on the host, which has {:.3g} GB for it",
                                  what, bytes / 1e9, available / 1e9));
}

void release_unused_host_memory() {
  host_queue()->context().pool().trim();
  malloc_trim(0);
}

}  // namespace spargo::detail
