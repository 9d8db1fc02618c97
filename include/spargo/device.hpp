#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spargo {
namespace detail {
class Marker;
class Queue;
struct Access;
}  // namespace detail

class Device;

/// A point in a stream's work.
class Event {
 public:
  /// Whether the work before it has finished. Never waits.
  bool ready() const;
  void wait() const;

 private:
  friend class Device;
  friend struct detail::Access;
  Event(std::shared_ptr<detail::Queue> queue, std::shared_ptr<detail::Marker> marker);
  std::shared_ptr<detail::Queue> queue_;
  std::shared_ptr<detail::Marker> inner_;
};

/// An ordered queue of work. Work on different streams may overlap.
class Stream {
 public:
  /// Makes a new stream on that device.
  explicit Stream(const Device& device);

 private:
  friend class Device;
  std::shared_ptr<detail::Queue> queue_;
};

/// The bytes of a device's memory pool.
struct MemoryUse {
  std::size_t in_use = 0;  ///< Owned by live objects.
  std::size_t held = 0;    ///< In use, or kept for reuse.
  std::size_t peak = 0;    ///< The most that was ever in use.
  std::size_t limit = 0;
};

/// A handle to a processor and one stream on it. Handles made from the same name share both.
class Device {
 public:
  /// "cpu", "cuda", "cuda:1", "opencl", "opencl:0" or "auto". "auto" takes the device that SPARGO_DEVICE
  /// names, else CUDA, else an OpenCL GPU with double precision, else the CPU.
  explicit Device(std::string_view name = "auto");

  /// The name that selects this device, such as "cuda:0".
  const std::string& name() const;
  /// The hardware, such as "NVIDIA H200".
  const std::string& description() const;

  /// The same device, working on another of its streams.
  Device on(const Stream& stream) const;
  /// Marks the work queued so far.
  Event record() const;
  /// Makes later work on this stream follow the event. The host waits only for an event of another device.
  void wait_for(const Event& event) const;
  /// Waits for the work on this stream.
  void synchronize() const;

  MemoryUse memory() const;
  /// Past this many bytes an allocation throws OutOfMemory. It starts as all of the device's memory.
  void set_memory_limit(std::size_t bytes) const;
  /// Returns the memory that is kept for reuse to the system.
  void trim_memory() const;

  /// The same device and the same stream.
  bool operator==(const Device&) const = default;

 private:
  friend struct detail::Access;
  explicit Device(std::shared_ptr<detail::Queue> queue);
  std::shared_ptr<detail::Queue> queue_;
};

/// A device that was found, or a back end that is missing.
struct DeviceInfo {
  std::string name;         ///< "cuda:0"; for a missing back end, "cuda".
  std::string description;  ///< The hardware; for a missing back end, why.
  bool available = false;
  bool gpu = false;
  bool doubles = false;
  std::size_t memory = 0;
};

/// Every back end's devices, in the order in which "auto" considers the back ends.
std::vector<DeviceInfo> devices();

}  // namespace spargo
