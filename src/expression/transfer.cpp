// Copies to and from the host and between devices. Entries that are not contiguous pass through a temporary.

#include "expression/transfer.hpp"

#include "core/error.hpp"
#include "expression/loops.hpp"
#include "expression/program.hpp"

namespace spargo::detail {
namespace {

void check_count(const Array& array, offset_t count) {
  if (count != array.size) fail("the host has {} values and the device has {}", count, array.size);
}

}  // namespace

void upload(const Array& target, const void* values, offset_t count, bool wait) {
  check_count(target, count);
  if (count == 0) return;
  const Array landing = is_contiguous(target) ? target : make_array(queue_of(target), target.type, count);
  const std::size_t item = size_of(target.type);
  queue_of(target)->upload(landing.memory->handle(), landing.offset * item, values, count * item, wait);
  if (!is_contiguous(target)) evaluate(own_part(target), landing);
}

void download(const Array& source, void* values, offset_t count, bool wait) {
  check_count(source, count);
  if (count == 0) return;
  const Array leaving = is_contiguous(source) ? source : evaluated(queue_of(source), own_part(source));
  const std::size_t item = size_of(source.type);
  queue_of(source)->download(values, leaving.memory->handle(), leaving.offset * item, count * item, wait);
}

void transfer(const Array& target, const Array& source) {
  const Context &to = queue_of(target)->context(), &from = queue_of(source)->context();
  if (&to == &from) return evaluate(own_part(target), own_part(source));
  if (target.size != source.size)
    fail("the vectors' lengths differ: {} is copied to {}", source.size, target.size);
  if (to.is_host() && is_contiguous(target)) return download(source, host_address(target), target.size);
  if (from.is_host() && is_contiguous(source)) return upload(target, host_address(source), target.size);
  const Array on_host = make_array(host_queue(), source.type, source.size);
  transfer(on_host, source);
  transfer(target, on_host);
}

std::vector<std::complex<double>> to_complex_host(const Array& array) {
  std::vector<std::byte> bytes(array.size * size_of(array.type));
  download(array, bytes.data(), array.size);
  std::vector<std::complex<double>> values(array.size);
  for (offset_t first = 0; first < array.size; first += tile_size)
    convert_loop(array.type, Type::c64)(static_cast<int>(std::min<offset_t>(tile_size, array.size - first)),
                                        &values[first], &bytes[first * size_of(array.type)], nullptr,
                                        nullptr);
  return values;
}

}  // namespace spargo::detail
