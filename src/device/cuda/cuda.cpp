// NVIDIA GPUs through the driver API, on the primary context.

#include "core/error.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/graph.hpp"
#include "device/cuda/nvrtc.hpp"

#include <bit>

namespace spargo::detail::cuda {
namespace {

Pointer address(void* handle) { return std::bit_cast<Pointer>(handle); }

int attribute(int device, int which) {
  int value = 0;
  SPARGO_CALL(cuDeviceGetAttribute, &value, which, device);
  return value;
}

int driver_version() {
  int version = 0;
  SPARGO_CALL(cuDriverGetVersion, &version);
  return version;
}

Compiler compiler_for(int device) {
  return {10 * attribute(device, capability_major) + attribute(device, capability_minor),
          driver_version() / 1000};
}

class CudaModule final : public Module {
 public:
  CudaModule(CUctx_st* context, const std::string& binary) : context_(context) {
    const Current current(context);
    CUmod_st* module = nullptr;
    SPARGO_CALL(cuModuleLoadData, &module, binary.c_str());
    module_ = owned(context, module, driver().cuModuleUnload);
  }

 private:
  std::unique_ptr<Kernel> find(const std::string& name) override {
    const Current current(context_);
    auto kernel = std::make_unique<CudaKernel>();
    SPARGO_CALL(cuModuleGetFunction, &kernel->function, module_.get(), name.c_str());
    return kernel;
  }

  CUctx_st* context_;
  std::shared_ptr<CUmod_st> module_;
};

class CudaMarker final : public Marker {
 public:
  CudaMarker(CUctx_st* context, CUstream_st* stream) : context_(context) {
    const Current current(context);
    CUevent_st* event = nullptr;
    SPARGO_CALL(cuEventCreate, &event, event_without_timing);
    event_ = owned(context, event, driver().cuEventDestroy);
    SPARGO_CALL(cuEventRecord, event, stream);
  }

  bool ready() const override {
    const Current current(context_);
    const DriverCall call;
    const int status = driver().cuEventQuery(event());
    if (status != not_ready) check(status, "cuEventQuery");
    return status == 0;
  }

  void wait() const override {
    const Current current(context_);
    SPARGO_CALL(cuEventSynchronize, event());
  }

  void* native() const override { return event(); }
  CUevent_st* event() const { return event_.get(); }

 private:
  CUctx_st* context_;
  std::shared_ptr<CUevent_st> event_;
};

class CudaQueue final : public Queue {
 public:
  CudaQueue(std::shared_ptr<Context> owner, CUctx_st* context, std::optional<void*> borrowed = std::nullopt)
      : Queue(std::move(owner)),
        context_(context),
        stream_(static_cast<CUstream_st*>(borrowed.value_or(nullptr))),
        native_(stream_) {
    const Current current(context);
    if (borrowed) {
      // This handle means another stream in each thread, and a queue must order the work of all threads. The
      // legacy stream does so, since it is ordered with every thread's default stream.
      if (address(stream_) == per_thread_stream) stream_ = nullptr;
      SPARGO_CALL(cuStreamGetCtx, stream_, &context);
      if (context != context_)
        fail("the stream is not in the primary context of {}", Queue::context().info().name);
    } else {
      SPARGO_CALL(cuStreamCreate, &stream_, stream_non_blocking);
      own_stream_ = owned(context, stream_, driver().cuStreamDestroy);
      native_ = stream_;
    }
  }

  void upload(void* target, std::size_t offset, const void* source, std::size_t bytes, bool wait) override {
    const Current current(context_);
    SPARGO_CALL(cuMemcpyHtoDAsync, address(target) + offset, source, bytes, stream_);
    if (wait) SPARGO_CALL(cuStreamSynchronize, stream_);
  }

  void download(void* target, void* source, std::size_t offset, std::size_t bytes, bool wait) override {
    const Current current(context_);
    SPARGO_CALL(cuMemcpyDtoHAsync, target, address(source) + offset, bytes, stream_);
    if (wait) SPARGO_CALL(cuStreamSynchronize, stream_);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const Current current(context_);
    void* memory = nullptr;
    SPARGO_CALL(cuMemHostAlloc, &memory, bytes, 0);
    return {memory, [device = context().shared_from_this(), context = context_](void* dying) {
              destroy(context, driver().cuMemFreeHost, dying);
            }};
  }

  void clear(void* target, std::size_t bytes) override {
    const Current current(context_);
    SPARGO_CALL(cuMemsetD8Async, address(target), 0, bytes, stream_);
  }

  void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) override {
    const Current current(context_);
    std::vector<void*> pointers = addresses_of(arguments);
    LaunchAttribute early{launch_early, {1}};
    const LaunchConfig config{
        .grid = {static_cast<unsigned>(grid.groups), 1, 1},
        .block = {static_cast<unsigned>(grid.group_size), 1, 1},
        .shared_bytes = 0,
        .stream = stream_,
        .attributes = &early,
        .attribute_count = grid.early && context().capabilities().starts_early ? 1U : 0U};
    SPARGO_CALL(cuLaunchKernelEx, &config, static_cast<const CudaKernel&>(kernel).function, pointers.data(),
                nullptr);
  }

  Step record(const Step& work) override {
    return [replay = graph_of(context().shared_from_this(), context_, work)](Queue& queue) {
      const auto& target = static_cast<CudaQueue&>(queue);
      const Current replaying(target.context_);
      SPARGO_CALL(cuGraphLaunch, replay.get(), target.stream_);
    };
  }

  std::shared_ptr<Marker> mark() override { return std::make_shared<CudaMarker>(context_, stream_); }

  void wait_for(const Marker& marker) override {
    const Current current(context_);
    SPARGO_CALL(cuStreamWaitEvent, stream_, static_cast<const CudaMarker&>(marker).event(), 0);
  }

  void finish() override {
    const Current current(context_);
    SPARGO_CALL(cuStreamSynchronize, stream_);
  }

  void* native() const override { return native_; }

 private:
  CUctx_st* context_;
  CUstream_st *stream_, *native_;
  std::shared_ptr<CUstream_st> own_stream_;
};

class CudaContext final : public Context {
 public:
  CudaContext(int device, const DeviceInfo& info)
      : Context(info, {.dialect = Dialect::cuda,
                       .has_warps = true,
                       .last_group_sees_all = true,
                       .groups_may_wait = attribute(device, capability_major) >= 7,
                       .records = true,
                       .starts_early = attribute(device, capability_major) >= 9 && driver_version() >= 12030,
                       .has_double_tensor_cores = attribute(device, capability_major) == 9,
                       .compute_units = attribute(device, multiprocessor_count),
                       .parameter_bytes = 4096}),
        device_(device),
        compiler_(compiler_for(device)) {
    SPARGO_CALL(cuDevicePrimaryCtxRetain, &context_, device);
  }

  ~CudaContext() override {
    unload_modules();
    if (!is_forked_child()) driver().cuDevicePrimaryCtxRelease(device_);
  }

  void* allocate(std::size_t bytes) override {
    const Current current(context_);
    Pointer pointer = 0;
    const DriverCall call;
    const int status = driver().cuMemAlloc(&pointer, bytes);
    if (status == out_of_memory) return nullptr;
    check(status, "cuMemAlloc");
    return std::bit_cast<void*>(pointer);
  }

  void release(void* handle) noexcept override { destroy(context_, driver().cuMemFree, address(handle)); }

  std::shared_ptr<void> borrow(void* handle, std::size_t bytes) override {
    const Current current(context_);
    for (const Pointer byte : {address(handle), address(handle) + bytes - 1}) {
      Pointer on_device = 0;
      int wanted = address_on_device;
      void* answer = &on_device;
      SPARGO_CALL(cuPointerGetAttributes, 1, &wanted, &answer, byte);
      if (on_device != byte)
        fail("the {} bytes at {} are not memory that {} can reach", bytes, handle, info().name);
    }
    return nullptr;
  }

 private:
  QueuePtr new_queue(std::optional<void*> native) override {
    return std::make_shared<CudaQueue>(shared_from_this(), context_, native);
  }

  std::string compiler_identity() override { return compiler_.identity(); }

  Compiled compile(const std::string& source) override {
    std::string binary = compiler_.compile(source);
    auto module = load(binary);
    return {std::move(module), std::move(binary)};
  }

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<CudaModule>(context_, binary);
  }

  int device_;
  Compiler compiler_;
  CUctx_st* context_ = nullptr;
};

int device_at(int index) {
  int device = 0;
  SPARGO_CALL(cuDeviceGet, &device, index);
  return device;
}

std::vector<DeviceInfo> list_devices() {
  refuse_after_fork();
  int count = 0;
  SPARGO_CALL(cuDeviceGetCount, &count);
  if (count == 0) fail("the NVIDIA driver sees no GPU");
  std::vector<DeviceInfo> found;
  for (int index = 0; index < count; ++index) {
    const int device = device_at(index);
    char name[256] = {};
    std::size_t memory = 0;
    SPARGO_CALL(cuDeviceGetName, name, sizeof name, device);
    SPARGO_CALL(cuDeviceTotalMem, &memory, device);
    found.push_back({fmt::format("cuda:{}", index), name, true, true, true, memory});
    try {
      const DriverCall call;
      compiler_for(device);
    } catch (const Error& error) {
      found.back().available = false;
      found.back().description += fmt::format(", but {}", error.what());
    }
  }
  return found;
}

}  // namespace
}  // namespace spargo::detail::cuda

namespace spargo::detail {

Backend cuda_backend() {
  return {"cuda", cuda::list_devices, [](int index, const DeviceInfo& info) -> std::shared_ptr<Context> {
            return std::make_shared<cuda::CudaContext>(cuda::device_at(index), info);
          }};
}

}  // namespace spargo::detail
