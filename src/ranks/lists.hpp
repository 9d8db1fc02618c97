#pragma once

// What lies at a rank's borders is little, and is worked out on the host. These go between there and the
// device.

#include "device/host_vector.hpp"
#include "expression/program.hpp"

#include <numeric>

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
/// Each position p becomes those from p × times up to (p + 1) × times.
List widened(const List& positions, offset_t times);
Array widened(const Array& positions, offset_t times);

/// Items by a small key: those with key k are item[start[k]] up to item[start[k + 1]], ascending.
struct Groups {
  List start;
  HostVector<index_t> item;

  std::span<const index_t> operator[](offset_t key) const {
    return {item.data() + start[key], item.data() + start[key + 1]};
  }
  List sizes() const;
};

/// An item whose key is negative is left out.
template <class KeyOf>
Groups grouped(offset_t items, offset_t keys, const KeyOf& key_of) {
  Groups groups{List(keys + 1), {}};
  HostVector<index_t> key(items);
  for (index_t k = 0; k < items; ++k)
    if (key[k] = static_cast<index_t>(key_of(k)); key[k] >= 0) ++groups.start[key[k]];
  std::partial_sum(groups.start.begin(), groups.start.end(), groups.start.begin());
  groups.item.resize(groups.start.back());
  for (auto k = static_cast<index_t>(items - 1); k >= 0; --k)
    if (key[k] >= 0) groups.item[--groups.start[key[k]]] = k;
  return groups;
}

/// One after the other, in a new array; or the array in the middle itself, where the others are empty.
Array between(const Array& before, const Term& middle, const Array& after);
/// The contiguous values but for those at the ascending positions. It may be the array itself.
Array without(const Array& values, const Array& gaps);
/// The reverse, with `fillers` in the gaps.
Array woven(const Array& values, const Array& gaps, const Term& fillers);

}  // namespace spargo::detail
