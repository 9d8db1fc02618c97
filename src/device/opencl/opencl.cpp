// OpenCL 1.2 devices, through the system's loader.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "core/process.hpp"
#include "device/backend.hpp"
#include "device/shared_library.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <random>
#include <utility>

namespace spargo::detail::opencl {
namespace {

// clang-format off
#define SPARGO_OPENCL(X)                                                                                     \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clReleaseContext)            \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clCreateBuffer) X(clReleaseMemObject)                   \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueFillBuffer) X(clCreateProgramWithSource)         \
  X(clCreateProgramWithBinary) X(clBuildProgram) X(clGetProgramBuildInfo) X(clGetProgramInfo)                \
  X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) X(clEnqueueNDRangeKernel)       \
  X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) X(clGetEventInfo) X(clWaitForEvents)        \
  X(clReleaseEvent) X(clFlush) X(clFinish) X(clRetainContext) X(clRetainCommandQueue) X(clRetainMemObject)   \
  X(clGetCommandQueueInfo) X(clGetMemObjectInfo) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)
// clang-format on

struct Api {
#define SPARGO_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  SPARGO_OPENCL(SPARGO_DECLARE)
#undef SPARGO_DECLARE
};

const Api& loader() {
  static const Api api = [] {
    Api found;
    try {
      const SharedLibrary library("libOpenCL.so.1");
#define SPARGO_FIND(name) library.find(found.name, #name);
      SPARGO_OPENCL(SPARGO_FIND)
#undef SPARGO_FIND
    } catch (const Error& error) {
      fail("no OpenCL loader: {}", error.what());
    }
    return found;
  }();
  return api;
}

const Api& api() {
  refuse_after_fork();
  return loader();
}

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_INVALID_BUFFER_SIZE;
}

void check(cl_int status, std::string_view call) {
  if (is_out_of_memory(status))
    throw OutOfMemory(fmt::format("the OpenCL device ran out of memory in {}", call));
  if (status != CL_SUCCESS) fail("{} failed with OpenCL error {}", call, status);
}

#define SPARGO_CALL(name, ...) (DriverCall(), check(api().name(__VA_ARGS__), #name))

template <class T>
std::shared_ptr<T> owned(T* handle, cl_int (*release)(T*)) {
  return {handle, [release](T* dying) {
            const DriverCall call;
            if (dying && !is_forked_child()) release(dying);
          }};
}

/// Calls one of the functions that return an object and set a status.
template <class Create, class Release, class... Args>
auto create(std::string_view call, Create function, Release release, Args... args) {
  const DriverCall in_driver;
  cl_int status = CL_SUCCESS;
  auto object = owned(function(args..., &status), release);
  check(status, call);
  return object;
}

#define SPARGO_CREATE(name, release, ...) create(#name, api().name, api().release, __VA_ARGS__)

cl_int ask(cl_device_id of, cl_uint which, std::size_t size, void* value) {
  return api().clGetDeviceInfo(of, which, size, value, nullptr);
}
cl_int ask(cl_command_queue of, cl_uint which, std::size_t size, void* value) {
  return api().clGetCommandQueueInfo(of, which, size, value, nullptr);
}
cl_int ask(cl_mem of, cl_uint which, std::size_t size, void* value) {
  return api().clGetMemObjectInfo(of, which, size, value, nullptr);
}

template <class T, class Handle>
T property(Handle of, cl_uint which) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  check(ask(of, which, sizeof value, &value), "asking for a property");
  return value;
}

/// A reference of our own to the caller's object.
template <class T>
std::shared_ptr<T> retained(void* handle, cl_int (*retain)(T*), cl_int (*release)(T*)) {
  check(retain(static_cast<T*>(handle)), "retaining the caller's handle");
  return owned(static_cast<T*>(handle), release);
}

std::string text_property(cl_device_id device, cl_device_info which) {
  std::size_t size = 0;
  SPARGO_CALL(clGetDeviceInfo, device, which, 0, nullptr, &size);
  std::vector<char> text(size + 1);
  SPARGO_CALL(clGetDeviceInfo, device, which, size, text.data(), nullptr);
  return text.data();
}

struct OpenClKernel final : Kernel {
  std::shared_ptr<_cl_kernel> kernel;
  mutable std::mutex mutex;  // Arguments are set on the kernel object, so one thread launches it at a time.
  mutable std::uint64_t sizes_seen = 0;  // A bit for each power of two of groups.
};

class OpenClModule final : public Module {
 public:
  explicit OpenClModule(std::shared_ptr<_cl_program> program) : program_(std::move(program)) {}

 private:
  std::unique_ptr<Kernel> find(const std::string& name) override {
    auto kernel = std::make_unique<OpenClKernel>();
    kernel->kernel = SPARGO_CREATE(clCreateKernel, clReleaseKernel, program_.get(), name.c_str());
    return kernel;
  }

  std::shared_ptr<_cl_program> program_;
};

class OpenClMarker final : public Marker {
 public:
  explicit OpenClMarker(cl_command_queue queue) {
    SPARGO_CALL(clEnqueueMarkerWithWaitList, queue, 0, nullptr, &event_);
    owner_ = owned(event_, api().clReleaseEvent);
    SPARGO_CALL(clFlush, queue);
  }

  bool ready() const override {
    cl_int state = 0;
    SPARGO_CALL(clGetEventInfo, event_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    if (state < 0) check(state, "queued work");
    return state == CL_COMPLETE;
  }

  void wait() const override { SPARGO_CALL(clWaitForEvents, 1, &event_); }
  void* native() const override { return event_; }
  const cl_event* event() const { return &event_; }

 private:
  cl_event event_ = nullptr;
  std::shared_ptr<_cl_event> owner_;
};

class OpenClQueue final : public Queue {
 public:
  OpenClQueue(std::shared_ptr<Context> owner, std::shared_ptr<_cl_command_queue> queue)
      : Queue(std::move(owner)), queue_(std::move(queue)) {}

  // A CPU driver's work runs on this process's threads, and must end before the process does. NVIDIA's driver
  // shuts down before the caller's globals are destroyed, and then crashes in clFinish.
  ~OpenClQueue() override {
    if (!context().info().gpu && !is_forked_child()) loader().clFinish(queue_.get());
  }

  void upload(void* target, std::size_t offset, const void* source, std::size_t bytes, bool wait) override {
    SPARGO_CALL(clEnqueueWriteBuffer, queue_.get(), static_cast<cl_mem>(target), wait, offset, bytes, source,
                0, nullptr, nullptr);
  }

  void download(void* target, void* source, std::size_t offset, std::size_t bytes, bool wait) override {
    SPARGO_CALL(clEnqueueReadBuffer, queue_.get(), static_cast<cl_mem>(source), wait, offset, bytes, target,
                0, nullptr, nullptr);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const auto buffer =
        SPARGO_CREATE(clCreateBuffer, clReleaseMemObject, static_cast<cl_context>(context().native()),
                      CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    cl_int status = CL_SUCCESS;
    void* mapped = api().clEnqueueMapBuffer(queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                            0, bytes, 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    return {mapped, [buffer, queue = shared_from_this()](void* dying) {
              if (is_forked_child()) return;
              loader().clEnqueueUnmapMemObject(static_cast<cl_command_queue>(queue->native()), buffer.get(),
                                               dying, 0, nullptr, nullptr);
            }};
  }

  void clear(void* target, std::size_t bytes) override {
    const cl_uint zero = 0;
    const std::size_t pattern = bytes % sizeof zero == 0 ? sizeof zero : 1;
    SPARGO_CALL(clEnqueueFillBuffer, queue_.get(), static_cast<cl_mem>(target), &zero, pattern, 0, bytes, 0,
                nullptr, nullptr);
  }

  void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) override {
    const auto& ours = static_cast<const OpenClKernel&>(kernel);
    const std::size_t local = grid.group_size, global = local * grid.groups;
    const DriverCall call;
    const std::lock_guard lock(ours.mutex);
    for (cl_uint i = 0; i < arguments.count(); ++i)
      SPARGO_CALL(clSetKernelArg, ours.kernel.get(), i, arguments.size(i), arguments.data(i));
    SPARGO_CALL(clEnqueueNDRangeKernel, queue_.get(), ours.kernel.get(), 1, nullptr, &global, &local, 0,
                nullptr, nullptr);
    // PoCL compiles on its own thread when a kernel first runs at some size, and crashes if the process is
    // exiting by then.
    const std::uint64_t size = std::bit_floor(static_cast<std::uint64_t>(grid.groups));
    if (!(std::exchange(ours.sizes_seen, ours.sizes_seen | size) & size) && !context().info().gpu) finish();
  }

  std::shared_ptr<Marker> mark() override { return std::make_shared<OpenClMarker>(queue_.get()); }

  void wait_for(const Marker& marker) override {
    SPARGO_CALL(clEnqueueBarrierWithWaitList, queue_.get(), 1,
                static_cast<const OpenClMarker&>(marker).event(), nullptr);
  }

  void finish() override { SPARGO_CALL(clFinish, queue_.get()); }
  void* native() const override { return queue_.get(); }

 private:
  std::shared_ptr<_cl_command_queue> queue_;
};

Capabilities capabilities_of(cl_device_id device) {
  const auto largest_group =
      std::min<std::size_t>(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024);
  return {.dialect = Dialect::opencl,
          .has_pointers = false,
          .compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .largest_group = static_cast<int>(largest_group),
          .parameter_bytes = static_cast<int>(property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE))};
}

class OpenClContext final : public Context {
 public:
  OpenClContext(std::shared_ptr<_cl_context> context, cl_device_id device, const DeviceInfo& info)
      : Context(info, capabilities_of(device)), device_(device), context_(std::move(context)) {
    if (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  }

  ~OpenClContext() override { unload_modules(); }

  void* allocate(std::size_t bytes) override {
    // Some drivers take a larger buffer, and fail only when a kernel uses it.
    if (bytes > largest_buffer_)
      throw OutOfMemory(fmt::format("{} takes at most {:.6g} MB in one buffer, and {:.6g} MB are needed",
                                    info().name, static_cast<double>(largest_buffer_) / 1e6,
                                    static_cast<double>(bytes) / 1e6));
    const DriverCall call;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = api().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (is_out_of_memory(status)) return nullptr;
    check(status, "clCreateBuffer");
    return buffer;
  }

  void release(void* handle) noexcept override {
    if (!is_forked_child()) loader().clReleaseMemObject(static_cast<cl_mem>(handle));
  }

  std::shared_ptr<void> borrow(void* handle, std::size_t bytes) override {
    auto buffer = retained(handle, api().clRetainMemObject, api().clReleaseMemObject);
    if (property<cl_context>(buffer.get(), CL_MEM_CONTEXT) != context_.get())
      fail("the buffer is in another OpenCL context; make the Device with on_opencl_queue");
    if (const auto size = property<std::size_t>(buffer.get(), CL_MEM_SIZE); size < bytes)
      fail("the buffer has {} bytes, and those entries need {}", size, bytes);
    return buffer;
  }

  void* native() const override { return context_.get(); }

 private:
  QueuePtr new_queue(std::optional<void*> native) override {
    return std::make_shared<OpenClQueue>(
        shared_from_this(),
        native ? retained(*native, api().clRetainCommandQueue, api().clReleaseCommandQueue)
               : SPARGO_CREATE(clCreateCommandQueue, clReleaseCommandQueue, context_.get(), device_, 0));
  }

  std::string compiler_identity() override {
    return fmt::format("{} {} {} {}", info().description, text_property(device_, CL_DEVICE_VERSION),
                       text_property(device_, CL_DRIVER_VERSION), options_);
  }

  void build(cl_program program, const std::string& options) const {
    const cl_int status = api().clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_SUCCESS) return;
    std::size_t size = 0;
    SPARGO_CALL(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::vector<char> log(size + 1);
    SPARGO_CALL(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    fail("OpenCL could not compile a kernel (error {}): {}", status, log.data());
  }

  Compiled compile(const std::string& source) override {
    const char* text = source.c_str();
    const auto program =
        SPARGO_CREATE(clCreateProgramWithSource, clReleaseProgram, context_.get(), 1, &text, nullptr);
    // PoCL packs a binary from a folder that it names after the source and the options. Another process with
    // the same build would rewrite the files meanwhile, and the result would abort whoever loads it.
    std::random_device random;
    build(program.get(), fmt::format("{} -DSPARGO_BUILD_{:x}_{:x}", options_, random(), random()));
    std::size_t size = 0;
    SPARGO_CALL(clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* target = binary.data();
    SPARGO_CALL(clGetProgramInfo, program.get(), CL_PROGRAM_BINARIES, sizeof target, &target, nullptr);
    return {std::make_unique<OpenClModule>(program), std::move(binary)};
  }

  std::unique_ptr<Module> load(const std::string& binary) override {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    const auto program = SPARGO_CREATE(clCreateProgramWithBinary, clReleaseProgram, context_.get(), 1,
                                       &device_, &size, &bytes, nullptr);
    build(program.get(), options_);
    return std::make_unique<OpenClModule>(program);
  }

  cl_device_id device_;
  std::shared_ptr<_cl_context> context_;
  cl_ulong largest_buffer_ = property<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  std::string options_ = "-cl-std=CL1.2 -w";
};

/// The devices of all platforms, in the loader's order. A platform that answers with an error has none.
std::vector<cl_device_id> all_devices() {
  // While one thread starts PoCL, another is told that it has no devices, or crashes.
  static Mutex starting;
  const std::lock_guard lock(starting);
  const DriverCall call;
  cl_uint count = 0;
  if (api().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) SPARGO_CALL(clGetPlatformIDs, count, platforms.data(), nullptr);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    SPARGO_CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, devices.data() + devices.size() - count,
                nullptr);
  }
  if (devices.empty()) fail("no OpenCL driver offers a device; install your GPU vendor's driver, or PoCL");
  return devices;
}

/// Why the kernels cannot run there, or nothing.
std::string obstacle_on(cl_device_id device) {
  // These start "OpenCL 1.2 " and "OpenCL C 1.2 ", so their order is that of the text.
  if (const std::string version = text_property(device, CL_DEVICE_VERSION); version < "OpenCL 1.2")
    return fmt::format("it has {}, and OpenCL 1.2 is needed", version);
  if (!property<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "its driver says that it is not available";
  if (!property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler";
  if (const std::string version = text_property(device, CL_DEVICE_OPENCL_C_VERSION); version < "OpenCL C 1.2")
    return fmt::format("it compiles {}, and OpenCL C 1.2 is needed", version);
  return {};
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> found;
  for (cl_device_id device : all_devices()) {
    const std::string obstacle = obstacle_on(device);
    found.push_back(
        {.name = fmt::format("opencl:{}", found.size()),
         .description = text_property(device, CL_DEVICE_NAME) + (obstacle.empty() ? "" : ", but " + obstacle),
         .available = obstacle.empty(),
         .gpu = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
         .doubles = text_property(device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
         .memory = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)});
  }
  return found;
}

/// One for each pair that something still holds. The list is never destroyed, so globals may use it at exit.
std::shared_ptr<Context> context_for(const std::shared_ptr<_cl_context>& context, cl_device_id device,
                                     const DeviceInfo& info) {
  struct Known {
    std::mutex mutex;
    std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<Context>> contexts;
  };
  static auto* const known = new Known;
  const std::lock_guard lock(known->mutex);
  std::weak_ptr<Context>& entry = known->contexts[{context.get(), device}];
  std::shared_ptr<Context> found = entry.lock();
  if (!found) entry = found = std::make_shared<OpenClContext>(context, device, info);
  return found;
}

std::shared_ptr<Context> open_device(int index, const DeviceInfo& info) {
  cl_device_id device = all_devices().at(index);
  return context_for(SPARGO_CREATE(clCreateContext, clReleaseContext, nullptr, 1, &device, nullptr, nullptr),
                     device, info);
}

std::shared_ptr<Context> context_of(cl_command_queue queue) {
  watch_forks();
  if (!queue) fail("the OpenCL queue is null");
  if (property<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES) &
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    fail("the OpenCL queue runs out of order; give one that runs in order");
  auto* const device = property<cl_device_id>(queue, CL_QUEUE_DEVICE);
  if (const std::string obstacle = obstacle_on(device); !obstacle.empty())
    fail("the OpenCL queue's device cannot be used: {}", obstacle);
  const std::vector<cl_device_id> all = all_devices();
  const auto found = std::find(all.begin(), all.end(), device);
  if (found == all.end()) fail("the OpenCL queue is on a sub-device; give one on a whole device");
  return context_for(
      retained(property<cl_context>(queue, CL_QUEUE_CONTEXT), api().clRetainContext, api().clReleaseContext),
      device, list_devices().at(found - all.begin()));
}

}  // namespace
}  // namespace spargo::detail::opencl

namespace spargo::detail {

Backend opencl_backend() { return {"opencl", opencl::list_devices, opencl::open_device}; }

std::shared_ptr<Context> opencl_context_of(void* queue) {
  return opencl::context_of(static_cast<cl_command_queue>(queue));
}

}  // namespace spargo::detail
