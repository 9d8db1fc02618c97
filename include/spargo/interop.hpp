#pragma once

// Memory and streams that are shared with the caller's own code, with no copy.

#include <spargo/vector.hpp>

// What cudaStream_t, cudaEvent_t and OpenCL's handles point to.
struct CUstream_st;
struct CUevent_st;
struct _cl_command_queue;  // NOLINT(bugprone-reserved-identifier)
struct _cl_context;        // NOLINT(bugprone-reserved-identifier)
struct _cl_event;          // NOLINT(bugprone-reserved-identifier)
struct _cl_mem;            // NOLINT(bugprone-reserved-identifier)

namespace spargo {
namespace detail {
Array borrow_pointer(const Device& device, Type type, const void* pointer, std::int64_t size);
Array borrow_buffer(const Device& device, Type type, _cl_mem* buffer, std::int64_t first, std::int64_t size);
void* native_pointer(const Array& array);
_cl_mem* native_buffer(const Array& array);
std::shared_ptr<void> allocate_pinned(const Device& device, std::int64_t count, std::size_t item_size);
}  // namespace detail

/// That CUDA device, working on the caller's stream; null is the default stream. The stream must belong to
/// the primary context, as the runtime API's do, and outlive everything that is made on it.
Device on_cuda_stream(const Device& device, CUstream_st* stream);
/// The device of the caller's in-order queue, in the caller's context. Queues of one context and device are
/// streams of one Device.
Device on_opencl_queue(_cl_command_queue* queue);

/// The caller's memory as a vector on that device's stream: a host pointer on the CPU, a device pointer on
/// CUDA. It must outlive the view, and the work on it.
template <Element T>
VectorView<T> borrow(const Device& device, T* pointer, std::int64_t size) {
  return detail::Access::make<VectorView<T>>(
      detail::borrow_pointer(device, detail::type_of<T>, pointer, size));
}

/// The same, for reading only.
template <Element T>
Expression<T> borrow(const Device& device, const T* pointer, std::int64_t size) {
  return detail::Access::make<Expression<T>>(
      detail::borrow_pointer(device, detail::type_of<T>, pointer, size));
}

/// `size` entries of a buffer in the device's context, from entry `first` on. The view retains the buffer.
template <Element T>
VectorView<T> borrow(const Device& device, _cl_mem* buffer, std::int64_t size, std::int64_t first = 0) {
  return detail::Access::make<VectorView<T>>(
      detail::borrow_buffer(device, detail::type_of<T>, buffer, first, size));
}

// The library's own handles. They stay its own, and each throws for another back end.
CUstream_st* cuda_stream(const Device& device);
CUevent_st* cuda_event(const Event& event);
_cl_command_queue* opencl_queue(const Device& device);
_cl_context* opencl_context(const Device& device);
_cl_event* opencl_event(const Event& event);

/// Entry i is at data[i * stride].
template <class T>
struct NativePointer {
  T* data;
  std::int64_t stride;
};

/// Entry i is the buffer's entry first + i * stride.
struct NativeBuffer {
  _cl_mem* buffer;
  std::int64_t first, stride;
};

/// Where a vector or a view lies, on the CPU or CUDA. Use it on the vector's stream, or after an event.
template <class X>
requires detail::Writable<std::remove_cvref_t<X>>
auto native_pointer(X&& x) {
  using Plain = std::remove_reference_t<X>;
  using T = std::conditional_t<std::is_const_v<Plain>, const typename Plain::value_type,
                               typename Plain::value_type>;
  const detail::Array& array = detail::array_of(x);
  return NativePointer<T>{static_cast<T*>(detail::native_pointer(array)), array.stride};
}

/// The same on OpenCL.
template <detail::Writable X>
NativeBuffer native_buffer(const X& x) {
  const detail::Array& array = detail::array_of(x);
  return {detail::native_buffer(array), array.offset, array.stride};
}

/// Host memory that the device can copy from and to while the host and other streams go on. It is a span that
/// owns its values, which start as zero; copies of it share them.
template <Element T>
class PinnedBuffer : public std::span<T> {
 public:
  PinnedBuffer(const Device& device, std::int64_t size)
      : memory_(detail::allocate_pinned(device, size, sizeof(T))) {
    std::span<T>::operator=({static_cast<T*>(memory_.get()), static_cast<std::size_t>(size)});
  }
  // With no moves, which would leave a span of memory that it no longer holds.
  PinnedBuffer(const PinnedBuffer&) = default;
  PinnedBuffer& operator=(const PinnedBuffer&) = default;

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace spargo
