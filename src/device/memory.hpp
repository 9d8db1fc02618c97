#pragma once

#include "device/backend.hpp"

#include <memory>
#include <span>
#include <vector>

namespace spargo::detail {

/// A block from the pool, or the caller's memory. It belongs to one queue, and keeps that queue and its
/// device alive.
class Memory {
 public:
  Memory(QueuePtr queue, std::size_t bytes)
      : queue_(std::move(queue)), block_(queue_->context().pool().take(*queue_, bytes)) {}
  /// Borrowed. `claim` is what Context::borrow gave.
  Memory(QueuePtr queue, void* handle, std::shared_ptr<void> claim)
      : queue_(std::move(queue)), block_{handle}, claim_(std::move(claim)) {}
  ~Memory() {
    if (!is_borrowed()) queue_->context().pool().give(block_);
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// A host pointer, a CUDA pointer or a cl_mem. Null for no bytes.
  void* handle() const { return block_.handle; }
  const QueuePtr& queue() const { return queue_; }
  std::size_t bytes_held() const { return block_.bytes; }
  bool is_borrowed() const { return block_.handle && !block_.queue; }

 private:
  QueuePtr queue_;
  Pool::Block block_;
  std::shared_ptr<void> claim_;
};

/// Refuses a count that is negative or overflows.
std::size_t bytes_for(offset_t count, std::size_t item_size);

/// Typed device memory for kernels. Copies share it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const QueuePtr& queue, offset_t size)
      : memory_(std::make_shared<Memory>(queue, bytes_for(size, sizeof(T)))), size_(size) {}
  Buffer(std::shared_ptr<Memory> memory, offset_t size) : memory_(std::move(memory)), size_(size) {}

  static Buffer zeros(const QueuePtr& queue, offset_t size) {
    Buffer buffer(queue, size);
    if (size > 0) queue->clear(buffer.handle(), buffer.bytes());
    return buffer;
  }

  static Buffer from_host(const QueuePtr& queue, std::span<const T> values) {
    Buffer buffer(queue, static_cast<offset_t>(values.size()));
    if (!values.empty()) queue->upload(buffer.handle(), 0, values.data(), values.size_bytes(), true);
    return buffer;
  }

  explicit operator bool() const { return memory_ != nullptr; }
  offset_t size() const { return size_; }
  const std::shared_ptr<Memory>& memory() const { return memory_; }
  const QueuePtr& queue() const { return memory_->queue(); }
  void* handle() const { return memory_ ? memory_->handle() : nullptr; }
  /// Only on a device that is the host.
  T* data() const { return static_cast<T*>(handle()); }

  T read(offset_t position) const {
    T value;
    queue()->download(&value, handle(), position * sizeof(T), sizeof(T), true);
    return value;
  }

  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    if (size_ > 0) queue()->download(values.data(), handle(), 0, bytes(), true);
    return values;
  }

  /// This buffer, or its copy on another queue. One of the two is the host's.
  Buffer sent_to(const QueuePtr& target) const {
    if (!memory_ || target == queue()) return *this;
    if (queue()->context().is_host()) return from_host(target, {data(), static_cast<std::size_t>(size_)});
    Buffer copy(target, size_);
    if (size_ > 0) queue()->download(copy.data(), handle(), 0, bytes(), true);
    return copy;
  }

 private:
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::shared_ptr<Memory> memory_;
  offset_t size_ = 0;
};

}  // namespace spargo::detail
