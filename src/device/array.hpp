#pragma once

#include <spargo/detail/array.hpp>

#include "device/memory.hpp"

#include <cassert>

namespace spargo::detail {

Array make_array(const QueuePtr& queue, Type type, offset_t size);
Array make_scalar(const QueuePtr& queue, Type type);
/// One entry, as a scalar.
Array element(const Array& array, offset_t position);

/// Throws for the array of a vector that has no device yet.
const QueuePtr& queue_of(const Array& array);

/// The values on the host, widened.
std::vector<std::complex<double>> to_complex_host(const Array& array);

inline bool overlap(const Array& a, const Array& b) {
  return a.memory == b.memory && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

inline bool same(const Array& a, const Array& b) {
  return a.memory == b.memory && a.offset == b.offset && a.size == b.size && a.scalar == b.scalar;
}

/// Only on a device that is the host.
inline std::byte* host_address(const Array& array) {
  return static_cast<std::byte*>(array.memory->handle()) + array.offset * size_of(array.type);
}

/// For a kernel file. The array must start its memory, since OpenCL has no pointer into a buffer.
template <class T>
Buffer<T> buffer_of(const Array& array) {
  assert(array.offset == 0 && sizeof(T) == size_of(array.type));
  return {array.memory, array.size};
}

}  // namespace spargo::detail
