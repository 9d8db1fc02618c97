#pragma once

#include "device/memory.hpp"

namespace spargo::detail {

/// The positions of the flags that are not zero, ascending. It waits to learn their number.
Buffer<offset_t> positions_of_flags(const Buffer<std::int32_t>& flags);

/// values[order[0]], values[order[1]], …
Buffer<index_t> gathered(const Buffer<index_t>& values, const Buffer<offset_t>& order);

}  // namespace spargo::detail
