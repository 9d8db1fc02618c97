#pragma once

#include "device/memory.hpp"

namespace spargo::detail {

/// Numbers from 0 up to, but not including, `limit`.
struct Keys {
  Buffer<index_t> values;
  offset_t limit = 0;
};

/// The positions of the items in order of `major`, then of `minor` if given, then of position.
Buffer<offset_t> sorted_order(const Keys& major, const Keys& minor = {});

}  // namespace spargo::detail
