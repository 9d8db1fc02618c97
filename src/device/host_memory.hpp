#pragma once

#include <string_view>

namespace spargo::detail {

/// For work on the host that allocates outside the pool. Throws OutOfMemory, with `what` as the subject of
/// its message, unless the device "cpu" could still give that many bytes.
void check_host_memory(std::string_view what, double bytes);

/// Returns to the system what the pool keeps for reuse.
void release_unused_host_memory();

}  // namespace spargo::detail
