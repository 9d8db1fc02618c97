#pragma once

#include "device/memory.hpp"

namespace spargo::detail {

/// Replaces each number by the sum of those before it.
void exclusive_scan(const Buffer<offset_t>& numbers);

}  // namespace spargo::detail
