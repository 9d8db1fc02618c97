#pragma once

#include "device/array.hpp"

#include <map>
#include <tuple>

namespace spargo::detail {

/// Names a temporary array, by its own address. An operator has one as a member for each temporary that it
/// needs, so operators that are nested never get each other's.
class ScratchSlot {
 public:
  constexpr ScratchSlot() = default;

 private:
  [[maybe_unused]] char takes_up_an_address_ = 0;
};

/// Temporary arrays, shared by programs that never run at the same time.
class Scratch {
 public:
  /// The same array for the same request. `number` tells apart several that one slot stands for.
  const Array& get(const QueuePtr& queue, const ScratchSlot& slot, Type type, offset_t size, int number = 0) {
    Array& array = arrays_[{&slot, number, type, size}];
    if (!array.memory) array = make_array(queue, type, size);
    return array;
  }

 private:
  std::map<std::tuple<const ScratchSlot*, int, Type, offset_t>, Array> arrays_;
};

}  // namespace spargo::detail
