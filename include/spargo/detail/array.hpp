#pragma once

// Everything in spargo::detail is private, and may change in any release.

#include <spargo/device.hpp>
#include <spargo/types.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace spargo::detail {

class Memory;

/// A run of values on a device. Copies share the memory.
struct Array {
  std::shared_ptr<Memory> memory;
  Type type = Type::f64;
  bool scalar = false;  ///< One value that stands for every entry of an expression.
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// Opens the public classes to the library.
struct Access {
  static const std::shared_ptr<Queue>& queue(const Device& device) { return device.queue_; }
  template <class Public>
  static auto& inner(Public& object) {
    return object.inner_;
  }
  template <class Public>
  static bool is_view(const Public& object) {
    return object.view_;
  }
  template <class Public, class... Parts>
  static Public make(Parts&&... parts) {
    return Public(std::forward<Parts>(parts)...);
  }
};

/// Values that are not initialised.
Array make_array(const Device& device, Type type, std::int64_t size);
Array make_scalar(const Device& device, Type type);
Array slice(const Array& array, std::int64_t first, std::int64_t size);
Device device_of(const Array& array);
void upload(const Array& target, const void* values, std::int64_t count);
void download(const Array& source, void* values, std::int64_t count);

}  // namespace spargo::detail
