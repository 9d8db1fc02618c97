#include "device/array.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <limits>

namespace spargo::detail {
namespace {

/// The bytes from an array's lowest entry to the end of its highest, as addresses where there are any.
std::pair<offset_t, offset_t> reach(const Array& array, bool has_pointers) {
  const auto item = static_cast<offset_t>(size_of(array.type));
  const offset_t first =
      (has_pointers ? reinterpret_cast<offset_t>(array.memory->handle()) : 0) + array.offset * item;
  const offset_t last =
      first + ((array.places ? array.places->extent : array.size) - 1) * array.stride * item;
  return {std::min(first, last), std::max(first, last) + ((array.columns - 1) * array.pitch + 1) * item};
}

}  // namespace

std::size_t bytes_for(offset_t count, std::size_t item_size) {
  if (count < 0) fail("a size cannot be negative, and this one is {}", count);
  if (count > std::numeric_limits<offset_t>::max() / static_cast<offset_t>(item_size))
    throw OutOfMemory(fmt::format("{} values are more than any device holds", count));
  return count * item_size;
}

void check_supported(const Context& context, Type type) {
  const DeviceInfo& info = context.info();
  if (is_double(type) && !info.doubles)
    fail("{} ({}) has no double precision; use single precision or another device", info.name,
         info.description);
}

Array make_array(const QueuePtr& queue, Type type, Extent extent, int columns) {
  check_supported(queue->context(), type);
  return {.memory = std::make_shared<Memory>(queue, bytes_for(extent.size, size_of(type) * columns)),
          .type = type,
          .size = extent.size,
          .stride = columns,
          .split = std::move(extent.split),
          .columns = columns,
          .pitch = columns > 1 ? 1 : 0};
}

Array make_scalar(const QueuePtr& queue, Type type, int columns) {
  return element(make_array(queue, type, 1, columns), 0);
}

Array as_panel(const Array& entries, int columns, Order order) {
  assert(is_contiguous(entries) && entries.columns == 1);
  if (columns == 1) return entries;
  const offset_t rows = entries.size / columns;
  const bool is_interleaved = order == Order::row_major;
  return {.memory = entries.memory,
          .type = entries.type,
          .offset = entries.offset,
          .size = rows,
          .stride = is_interleaved ? columns : 1,
          .columns = columns,
          .pitch = is_interleaved ? 1 : std::max<offset_t>(rows, 1)};
}

Array entries_of(const Array& panel) {
  assert(is_contiguous(panel));
  return {
      .memory = panel.memory, .type = panel.type, .offset = panel.offset, .size = panel.size * panel.columns};
}

Array column_of(const Array& panel, int column) {
  Array one = panel;
  one.offset += panel.size > 0 ? column * panel.pitch : 0;
  if (one.size <= 1 && !one.places) one.stride = 1;
  one.columns = 1;
  one.pitch = 0;
  return one;
}

Array make_array(const Device& device, Type type, offset_t size) {
  return make_array(Access::queue(device), type, size);
}

Array make_scalar(const Device& device, Type type) { return make_scalar(Access::queue(device), type); }

Array slice(const Array& array, offset_t first, offset_t size, offset_t stride) {
  assert(!array.places);
  if (stride == 0) fail("a slice's stride cannot be 0");
  if (size < 0) fail("a view cannot end before it begins: this one has {} entries", size);
  offset_t last = 0;
  const bool overflows =
      __builtin_mul_overflow(size - 1, stride, &last) || __builtin_add_overflow(last, first, &last);
  if (overflows || first < 0 || first > array.size ||
      (size > 0 && (first == array.size || last < 0 || last >= array.size)))
    fail("a vector of length {} does not have {} entries from position {}{}", array.size, size, first,
         stride == 1 ? "" : fmt::format(" with stride {}", stride));
  return {array.memory,  array.type,
          false,         array.offset + (size > 0 ? first * array.stride : 0),
          size,          size > 1 ? stride * array.stride : array.columns,
          nullptr,       nullptr,
          array.columns, array.pitch};
}

Array element(const Array& array, offset_t position) {
  if (position < 0 || position >= array.size)
    fail("a vector of length {} has no entry at position {}", array.size, position);
  return {array.memory, array.type,    true,       array.offset + position * array.stride, 1, 1, nullptr,
          nullptr,      array.columns, array.pitch};
}

Array at_positions(const Array& array, const Array& positions) {
  assert(!array.places && is_contiguous(positions));
  Array picked = own_part(array);
  picked.size = positions.size;
  picked.places = std::make_shared<Places>(Places{positions, array.size});
  return picked;
}

bool overlap(const Array& a, const Array& b) {
  if (a.size == 0 || b.size == 0) return false;
  const bool one_handle = a.memory->handle() == b.memory->handle();
  if (!one_handle && !a.memory->is_borrowed() && !b.memory->is_borrowed()) return false;
  const bool has_pointers = a.memory->queue()->context().capabilities().has_pointers;
  if (!one_handle && !has_pointers) return false;
  // Such as two columns of a row-major matrix.
  const bool are_vectors = a.columns == 1 && b.columns == 1;
  if (one_handle && are_vectors && a.type == b.type && a.stride == b.stride &&
      (a.offset - b.offset) % a.stride != 0)
    return false;
  const auto [a_first, a_end] = reach(a, has_pointers);
  const auto [b_first, b_end] = reach(b, has_pointers);
  return a_first < b_end && b_first < a_end;
}

const QueuePtr& queue_of(const Array& array) {
  if (!array.memory)
    fail("a vector, scalar or matrix here has no device: it was never given a value, or it was moved from");
  return array.memory->queue();
}

Device device_of(const Array& array) { return Access::make<Device>(queue_of(array)); }

std::size_t bytes_held(const Array& array) { return array.memory ? array.memory->bytes_held() : 0; }

}  // namespace spargo::detail
