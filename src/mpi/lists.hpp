#pragma once

// What lies at a rank's borders is little, and is worked out on the host. These go between there and the
// device.

#include "expression/program.hpp"

namespace spargo::detail {

using List = std::vector<offset_t>;

inline Array on_device(const QueuePtr& queue, const List& list) {
  return as_array(Buffer<offset_t>::from_host(queue, list));
}
List to_list(const Term& integers);
/// first, first + 1, …
List counting(offset_t first, offset_t count);
/// The positions of the keys in their order, and that of equal ones as they stand.
List sorting(const List& keys);
List picked(const List& list, const List& positions);

/// One after the other, in a new array; or the array in the middle itself, where the others are empty.
Array between(const Array& before, const Term& middle, const Array& after);
/// The contiguous values but for those at the ascending positions. It may be the array itself.
Array without(const Array& values, const Array& gaps);
/// The reverse, with `fillers` in the gaps.
Array woven(const Array& values, const Array& gaps, const Term& fillers);

}  // namespace spargo::detail
