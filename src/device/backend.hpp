#pragma once

// What a back end supplies: allocate, copy, compile, launch and wait. It knows no mathematics.

#include <spargo/device.hpp>

#include "core/lazy.hpp"
#include "core/types.hpp"
#include "device/arguments.hpp"
#include "device/pool.hpp"
#include "device/tuning.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace spargo::detail {

/// The language that a device's kernels are in. `cpp` ones are compiled into the library.
enum class Dialect { cpp, cuda, opencl };

struct Capabilities {
  Dialect dialect = Dialect::cpp;
  /// A handle is an address, on the device if not on the host.
  bool has_pointers = true;
  /// Each 32 neighbours in a work-group can exchange values and wait for each other, apart from the rest.
  bool has_warps = false;
  /// The last work-group to finish can read what the others wrote, within one launch.
  bool last_group_sees_all = false;
  /// A thread may wait for one of any work-group that has started.
  bool groups_may_wait = false;
  /// Queue::record gives something that is cheaper to replay than its launches.
  bool records = false;
  /// An `early` launch may be set up while the one before it still runs.
  bool starts_early = false;
  /// Tensor cores multiply doubles, as fast as plain arithmetic does floats.
  bool has_double_tensor_cores = false;
  int compute_units = 1;
  int largest_group = 1024;
  int parameter_bytes = std::numeric_limits<int>::max();  ///< Of all of a kernel's parameters.
  Tuning tuning = {};                                     ///< The context fills it in.
};

/// A back end's own handle to a compiled kernel.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

/// The kernels of one compiled source.
class Module {
 public:
  virtual ~Module() = default;
  const Kernel& kernel(const std::string& name);

 private:
  virtual std::unique_ptr<Kernel> find(const std::string& name) = 0;
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Kernel>> kernels_;
};

/// What stands behind an Event.
class Marker {
 public:
  virtual ~Marker() = default;
  virtual bool ready() const = 0;
  virtual void wait() const = 0;
  virtual void* native() const { return nullptr; }
};

class Queue;

struct Grid {
  offset_t groups;
  int group_size;
  /// Only for a kernel whose first statement is FOLLOW_PREVIOUS().
  bool early = false;
};

/// Work that is put on the queue it is given.
using Step = std::function<void(Queue&)>;

/// One processor, with its memory pool and its compiled kernels.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(DeviceInfo info, const Capabilities& capabilities);
  virtual ~Context() = default;

  const DeviceInfo& info() const { return info_; }
  const Capabilities& capabilities() const { return capabilities_; }
  /// The host can read this device's memory, and its work is done when a call returns.
  bool is_host() const { return capabilities_.dialect == Dialect::cpp; }
  Pool& pool() { return pool_; }

  Hardware hardware() const { return {info_, is_host(), capabilities_.largest_group}; }
  /// For measuring. No other thread may be using the device.
  void try_tuning(const Tuning& tuning) { capabilities_.tuning = tuning; }

  /// The module known by `key`: from memory, else from the disk cache, else compiled from `source()`.
  /// Different keys compile side by side. `name` labels logs and dumps.
  Module& module(const std::string& key, std::string_view name, const std::function<std::string()>& source);
  /// Not while it is being compiled.
  bool has_module(const std::string& key);
  /// True once for each key, in all the processes that share a kernel cache.
  bool is_first_time(const std::string& key);

  /// Null when the device is out of memory.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Safe while queued work still uses the memory.
  virtual void release(void* handle) noexcept = 0;
  /// Throws unless the caller's handle has that many bytes here, as far as can be known. The result keeps
  /// them alive where the driver counts references.
  virtual std::shared_ptr<void> borrow(void* /*handle*/, std::size_t /*bytes*/) { return nullptr; }
  virtual void* native() const { return nullptr; }

  std::shared_ptr<Queue> make_queue() { return queue_for(std::nullopt); }
  /// The one queue for that stream of the driver's.
  std::shared_ptr<Queue> borrow_queue(void* native) { return queue_for(native); }

 protected:
  /// On a stream of its own, unless one is given.
  virtual std::shared_ptr<Queue> new_queue(std::optional<void*> native) = 0;

  struct Compiled {
    std::unique_ptr<Module> module;
    std::string binary;
  };
  /// Everything beside the source that decides the binary: compiler version, options, architecture.
  virtual std::string compiler_identity();
  virtual Compiled compile(const std::string& source);
  virtual std::unique_ptr<Module> load(const std::string& binary);
  /// For a back end's destructor, while the driver's context still stands.
  void unload_modules() { modules_.clear(); }

 private:
  std::unique_ptr<Module> build(std::string_view name, const std::string& source);
  std::shared_ptr<Queue> queue_for(std::optional<void*> native);

  DeviceInfo info_;
  Capabilities capabilities_;
  Pool pool_;
  std::mutex modules_mutex_;
  std::unordered_map<std::string, Lazy<std::unique_ptr<Module>>> modules_;
  std::unordered_set<std::string> met_;
  Mutex queues_mutex_;
  std::vector<std::weak_ptr<Queue>> queues_;
};

/// A stream: work runs in the order it was queued. Any thread may queue. Offsets are in bytes.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(std::shared_ptr<Context> context) : context_(std::move(context)) {}
  virtual ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  Context& context() const { return *context_; }

  /// With `wait`, both return when the host's side is free to use.
  virtual void upload(void* target, std::size_t offset, const void* source, std::size_t bytes, bool wait) = 0;
  virtual void download(void* target, void* source, std::size_t offset, std::size_t bytes, bool wait) = 0;
  /// Host memory for copies that do not wait.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  virtual void clear(void* target, std::size_t bytes) = 0;

  virtual void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments);
  /// With groups of the usual size.
  void launch(const Kernel& kernel, offset_t groups, const Arguments& arguments) {
    launch(kernel, Grid{groups, context_->capabilities().tuning.group_size}, arguments);
  }
  /// The launches that `work` makes, as one step. Only where the device `records`.
  virtual Step record(const Step& work);

  virtual std::shared_ptr<Marker> mark() = 0;
  virtual void wait_for(const Marker& marker) = 0;
  virtual void finish() = 0;
  virtual void* native() const { return nullptr; }

  /// 16 bytes on the device that are zero between launches. A kernel may count in the last 8.
  void* zeros();

 private:
  std::shared_ptr<Context> context_;
  std::mutex zeros_mutex_;
  void* zeros_ = nullptr;
};

using QueuePtr = std::shared_ptr<Queue>;

/// The work, on `queue`, follows what the operands' own queues hold, and their later work, a free included,
/// follows it.
template <class Work>
void in_order_with(Queue& queue, const std::vector<QueuePtr>& others, const Work& work) {
  for (const QueuePtr& other : others)
    if (other.get() != &queue) queue.wait_for(*other->mark());
  work();
  for (const QueuePtr& other : others)
    if (other.get() != &queue) other->wait_for(*queue.mark());
}

struct Backend {
  std::string_view name;
  /// Throws an Error that says why the back end is missing.
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<Context> (*open)(int index, const DeviceInfo& info);
};

inline bool suits_auto(const DeviceInfo& info) { return info.available && info.gpu && info.doubles; }

Backend cpu_backend();
Backend cuda_backend();
Backend opencl_backend();
/// The one context for the OpenCL context and device of the caller's queue.
std::shared_ptr<Context> opencl_context_of(void* queue);

/// The stream of the device "cpu".
QueuePtr host_queue();

/// Throws in a forked child, where a GPU driver's state is not valid.
void refuse_after_fork();

}  // namespace spargo::detail
