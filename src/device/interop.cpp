#include <spargo/interop.hpp>

#include "core/error.hpp"
#include "device/array.hpp"

#include <cstring>

namespace spargo {
namespace detail {
namespace {

const QueuePtr& of_dialect(const QueuePtr& queue, Dialect dialect) {
  if (queue->context().capabilities().dialect != dialect)
    fail("{} is not {} device", queue->context().info().name,
         dialect == Dialect::cuda ? "a CUDA" : "an OpenCL");
  return queue;
}

void check_has_pointers(const Context& context) {
  if (!context.capabilities().has_pointers)
    fail("memory on {} is known by a cl_mem, not by a pointer", context.info().name);
}

Array borrowed(const QueuePtr& queue, Type type, void* handle, offset_t first, offset_t size) {
  check_supported(queue->context(), type);
  if (first < 0) fail("the first entry cannot be {}", first);
  const std::size_t bytes = bytes_for(first, size_of(type)) + bytes_for(size, size_of(type));
  if (size == 0) return make_array(queue, type, 0);
  if (!handle) fail("the memory to borrow is null");
  return {std::make_shared<Memory>(queue, handle, queue->context().borrow(handle, bytes)), type, false, first,
          size};
}

}  // namespace

Array borrow_pointer(const Device& device, Type type, const void* pointer, offset_t size) {
  const QueuePtr& queue = Access::queue(device);
  check_has_pointers(queue->context());
  // A GPU reads a complex value in one piece.
  const std::size_t alignment = size_of(queue->context().is_host() ? real_of(type) : type);
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0)
    fail("the pointer {} is not aligned to {} bytes", pointer, alignment);
  return borrowed(queue, type, const_cast<void*>(pointer), 0, size);
}

Array borrow_buffer(const Device& device, Type type, _cl_mem* buffer, offset_t first, offset_t size) {
  return borrowed(of_dialect(Access::queue(device), Dialect::opencl), type, buffer, first, size);
}

void* native_pointer(const Array& array) {
  check_has_pointers(queue_of(array)->context());
  return host_address(array);
}

_cl_mem* native_buffer(const Array& array) {
  of_dialect(queue_of(array), Dialect::opencl);
  return static_cast<_cl_mem*>(array.memory->handle());
}

std::shared_ptr<void> allocate_pinned(const Device& device, offset_t count, std::size_t item_size) {
  const std::size_t bytes = bytes_for(count, item_size);
  if (bytes == 0) return nullptr;
  auto memory = Access::queue(device)->allocate_pinned(bytes);
  std::memset(memory.get(), 0, bytes);
  return memory;
}

}  // namespace detail

using detail::Access, detail::Dialect, detail::of_dialect;

Device on_cuda_stream(const Device& device, CUstream_st* stream) {
  return Access::make<Device>(
      of_dialect(Access::queue(device), Dialect::cuda)->context().borrow_queue(stream));
}

Device on_opencl_queue(_cl_command_queue* queue) {
  return Access::make<Device>(detail::opencl_context_of(queue)->borrow_queue(queue));
}

CUstream_st* cuda_stream(const Device& device) {
  return static_cast<CUstream_st*>(of_dialect(Access::queue(device), Dialect::cuda)->native());
}

CUevent_st* cuda_event(const Event& event) {
  of_dialect(Access::queue(event), Dialect::cuda);
  return static_cast<CUevent_st*>(Access::inner(event)->native());
}

_cl_command_queue* opencl_queue(const Device& device) {
  return static_cast<_cl_command_queue*>(of_dialect(Access::queue(device), Dialect::opencl)->native());
}

_cl_context* opencl_context(const Device& device) {
  return static_cast<_cl_context*>(of_dialect(Access::queue(device), Dialect::opencl)->context().native());
}

_cl_event* opencl_event(const Event& event) {
  of_dialect(Access::queue(event), Dialect::opencl);
  return static_cast<_cl_event*>(Access::inner(event)->native());
}

}  // namespace spargo
