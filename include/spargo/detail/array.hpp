#pragma once

#include <spargo/detail/type.hpp>
#include <spargo/device.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace spargo::detail {

class Memory;
struct Places;
class Split;
/// Null for a vector that one process holds whole.
using SplitPtr = std::shared_ptr<const Split>;

/// Values on a device. Copies share the memory. Entry i is at offset + i × stride, counted in entries.
struct Array {
  std::shared_ptr<Memory> memory;
  Type type = Type::f64;
  bool scalar = false;  ///< One value that stands for every entry of an expression.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t stride = 1;
  /// Where given, entry i is at offset + places[i] × stride.
  std::shared_ptr<const Places> places = nullptr;
  /// Where given, these are one rank's entries of a longer vector.
  SplitPtr split = nullptr;
  /// With more than one it is a panel: so many vectors or scalars, each `pitch` after the one before.
  int columns = 1;
  std::int64_t pitch = 0;
};

/// Opens the public classes to the library.
struct Access {
  template <class Public>
  static const std::shared_ptr<Queue>& queue(const Public& object) {
    return object.queue_;
  }
  template <class Public>
  static auto& inner(Public& object) {
    return object.inner_;
  }
  template <class Public>
  static bool is_view(const Public& object) {
    return object.view_;
  }
  template <class Public>
  static bool has_diagonal_apart(const Public& object) {
    return object.diagonal_apart_;
  }
  template <class Public, class... Parts>
  static Public make(Parts&&... parts) {
    return Public(std::forward<Parts>(parts)...);
  }
};

/// Values that are not initialised.
Array make_array(const Device& device, Type type, std::int64_t size);
Array make_scalar(const Device& device, Type type);
/// These two throw for entries that the array lacks.
Array slice(const Array& array, std::int64_t first, std::int64_t size, std::int64_t stride = 1);
/// One entry, as a scalar.
Array element(const Array& array, std::int64_t position);
Device device_of(const Array& array);
std::size_t bytes_held(const Array& array);

}  // namespace spargo::detail
