#include "device/array.hpp"

#include "core/error.hpp"

#include <limits>

namespace spargo::detail {
namespace {

void check_count(const Array& array, offset_t count) {
  if (count != array.size) fail("the host has {} values and the device has {}", count, array.size);
}

template <class T>
std::vector<std::complex<double>> widened(const Array& array) {
  std::vector<T> values(array.size);
  download(array, values.data(), array.size);
  return {values.begin(), values.end()};
}

}  // namespace

std::shared_ptr<Memory> allocate(const QueuePtr& queue, offset_t count, std::size_t item_size) {
  if (count < 0) fail("a size cannot be negative, and this one is {}", count);
  if (count > std::numeric_limits<offset_t>::max() / static_cast<offset_t>(item_size))
    throw OutOfMemory(fmt::format("{} values are more than any device holds", count));
  return std::make_shared<Memory>(queue, count * item_size);
}

Array make_array(const QueuePtr& queue, Type type, offset_t size) {
  const DeviceInfo& info = queue->context().info();
  if (is_double(type) && !info.doubles)
    fail("{} ({}) has no double precision; use single precision or another device", info.name,
         info.description);
  return {allocate(queue, size, size_of(type)), type, false, 0, size};
}

Array make_scalar(const QueuePtr& queue, Type type) { return element(make_array(queue, type, 1), 0); }

Array make_array(const Device& device, Type type, offset_t size) {
  return make_array(Access::queue(device), type, size);
}

Array make_scalar(const Device& device, Type type) { return make_scalar(Access::queue(device), type); }

Array slice(const Array& array, offset_t first, offset_t size) {
  assert(first >= 0 && size >= 0 && first + size <= array.size);
  return {array.memory, array.type, false, array.offset + first, size};
}

Array element(const Array& array, offset_t position) {
  Array one = slice(array, position, 1);
  one.scalar = true;
  return one;
}

const QueuePtr& queue_of(const Array& array) {
  if (!array.memory) fail("this vector has no device: it was never given a value, or it was moved from");
  return array.memory->queue();
}

Device device_of(const Array& array) { return Access::make<Device>(queue_of(array)); }

void upload(const Array& target, const void* values, offset_t count) {
  check_count(target, count);
  const std::size_t item = size_of(target.type);
  if (count > 0)
    queue_of(target)->upload(target.memory->handle(), target.offset * item, values, count * item);
}

void download(const Array& source, void* values, offset_t count) {
  check_count(source, count);
  const std::size_t item = size_of(source.type);
  if (count > 0)
    queue_of(source)->download(values, source.memory->handle(), source.offset * item, count * item);
}

std::vector<std::complex<double>> to_complex_host(const Array& array) {
  switch (array.type) {
    case Type::f32: return widened<float>(array);
    case Type::f64: return widened<double>(array);
    case Type::c32: return widened<std::complex<float>>(array);
    default: return widened<std::complex<double>>(array);
  }
}

}  // namespace spargo::detail
