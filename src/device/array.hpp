#pragma once

#include <spargo/detail/array.hpp>

#include "device/memory.hpp"
#include "device/split.hpp"

#include <cassert>

namespace spargo::detail {

/// Positions in an array of `extent` entries: contiguous 32- or 64-bit integers that never change.
struct Places {
  Array positions;
  offset_t extent;
};

/// Throws where the device lacks the type.
void check_supported(const Context& context, Type type);

/// A panel's columns are interleaved, so that each row is contiguous. Their number is a power of two.
Array make_array(const QueuePtr& queue, Type type, Extent extent, int columns = 1);
Array make_scalar(const QueuePtr& queue, Type type, int columns = 1);
/// A contiguous vector's entries as a panel: interleaved, or column after column.
Array as_panel(const Array& entries, int columns, Order order);
/// The reverse, for a contiguous panel.
Array entries_of(const Array& panel);
/// A vector or a scalar stands for all columns, so it gives itself.
Array column_of(const Array& panel, int column);
/// array[positions[0]], array[positions[1]], …, which must all exist. To be written, they must be distinct.
Array at_positions(const Array& array, const Array& positions);

/// Throws for the array of a vector that has no device yet.
const QueuePtr& queue_of(const Array& array);

inline Extent extent_of(const Array& array) { return {array.size, array.split}; }

inline Array make_array_like(const QueuePtr& queue, const Array& other) {
  return make_array(queue, other.type, extent_of(other), other.columns);
}

inline Array with_split(Array array, SplitPtr split) {
  array.split = std::move(split);
  return array;
}

/// As a vector of its own, which knows of no other rank. Slices and positions give such vectors too.
inline Array own_part(const Array& array) { return with_split(array, nullptr); }

/// Whether it may still take a length. A rank's part has one, even with no entries.
inline bool is_unsized(const Array& array) { return array.size == 0 && !array.split; }

/// A panel must be interleaved.
inline bool is_contiguous(const Array& array) {
  return array.stride == array.columns && array.pitch <= 1 && !array.places;
}

/// Whether they may share an entry. Borrowed memory can do so under two owners.
bool overlap(const Array& a, const Array& b);

inline bool same(const Array& a, const Array& b) {
  return a.memory == b.memory && a.offset == b.offset && a.size == b.size && a.scalar == b.scalar &&
         a.stride == b.stride && a.places == b.places && a.type == b.type && a.columns == b.columns &&
         a.pitch == b.pitch;
}

/// Only on a device that has pointers.
inline std::byte* host_address(const Array& array) {
  return static_cast<std::byte*>(array.memory->handle()) + array.offset * size_of(array.type);
}

/// For a kernel file. The array must start its memory, since OpenCL has no pointer into a buffer.
template <class T>
Buffer<T> buffer_of(const Array& array) {
  assert(array.offset == 0 && is_contiguous(array) && sizeof(T) == size_of(array.type));
  return {array.memory, array.size};
}

/// For a kernel that is also given the array's offset.
inline Array from_start(const Array& array) {
  return {array.memory, array.type, false, 0, array.offset + array.size};
}

template <Element T>
Array as_array(const Buffer<T>& buffer) {
  return {buffer.memory(), type_of<T>, false, 0, buffer.size()};
}

}  // namespace spargo::detail
