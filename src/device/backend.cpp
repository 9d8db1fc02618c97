#include "device/backend.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/process.hpp"
#include "core/stopwatch.hpp"
#include "device/disk_cache.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace spargo::detail {
namespace {

[[noreturn]] void no_compiler() { fail("this device runs no kernels that are compiled at run time"); }

/// Someone at a terminal is told once why nothing seems to happen.
void announce_compiling(const std::string& device) {
  static std::atomic_flag has_told;
  if (has_told.test_and_set() || log_level() == Level::off || isatty(STDERR_FILENO) == 0) return;
  std::fputs(
      fmt::format("spargo: compiling kernels for {}; later runs take them from the cache\n", device).c_str(),
      stderr);
}

}  // namespace

const Kernel& Module::kernel(const std::string& name) {
  const std::lock_guard lock(mutex_);
  auto& kernel = kernels_[name];
  if (!kernel) kernel = find(name);
  return *kernel;
}

Context::Context(DeviceInfo info, const Capabilities& capabilities)
    : info_(std::move(info)), capabilities_(capabilities), pool_(*this, info_.memory) {
  capabilities_.tuning = stored_tuning(hardware());
}

QueuePtr Context::queue_for(std::optional<void*> native) {
  const UpdateLock lock(queues_mutex_);
  std::erase_if(queues_, [](const auto& known) { return known.expired(); });
  for (const auto& known : queues_)
    if (QueuePtr queue = known.lock(); queue && queue->native() == native) return queue;
  QueuePtr queue = new_queue(native);
  queues_.push_back(queue);
  return queue;
}

Module& Context::module(const std::string& key, std::string_view name,
                        const std::function<std::string()>& source) {
  std::unique_lock lock(modules_mutex_);
  const auto& entry = modules_[key];
  lock.unlock();
  return *entry.get([&] { return build(name, source()); });
}

bool Context::has_module(const std::string& key) {
  const std::lock_guard lock(modules_mutex_);
  const auto found = modules_.find(key);
  return found != modules_.end() && found->second.if_made() != nullptr;
}

bool Context::is_first_time(const std::string& key) {
  if (const std::lock_guard lock(modules_mutex_); !met_.insert(key).second) return false;
  const std::string mark = fmt::format("{}\nspargo {} has met {}", compiler_identity(), version(), key);
  if (read_cached(Cached::kernel, mark)) return false;
  write_cached(Cached::kernel, mark, "yes");
  return true;
}

std::unique_ptr<Module> Context::build(std::string_view name, const std::string& source) {
  refuse_after_fork();
  const DriverCall call;
  dump_source(name, capabilities_.dialect == Dialect::cuda ? ".cu" : ".cl", source);
  const std::string key = compiler_identity() + '\n' + source;
  if (const auto binary = read_cached(Cached::kernel, key)) {
    try {
      auto module = load(*binary);
      log(Level::debug, "{}: loaded {} from the kernel cache", info_.name, name);
      return module;
    } catch (const Error& error) {
      log(Level::info, "{}: the cached {} does not load: {}", info_.name, name, error.what());
    }
  }
  announce_compiling(info_.name);
  const Stopwatch watch;
  Compiled compiled = compile(source);
  log(Level::info, "{}: compiled {} in {:.0f} ms", info_.name, name, watch.seconds() * 1e3);
  if (!compiled.binary.empty()) write_cached(Cached::kernel, key, compiled.binary);
  return std::move(compiled.module);
}

std::string Context::compiler_identity() { no_compiler(); }
Context::Compiled Context::compile(const std::string&) { no_compiler(); }
std::unique_ptr<Module> Context::load(const std::string&) { no_compiler(); }
void Queue::launch(const Kernel&, const Grid&, const Arguments&) { no_compiler(); }
Step Queue::record(const Step&) { fail("this device cannot record its work"); }

Queue::~Queue() {
  context_->pool().trim(this);
  if (zeros_) context_->release(zeros_);
}

void* Queue::zeros() {
  constexpr std::size_t bytes = 16;
  const std::lock_guard lock(zeros_mutex_);
  if (!zeros_) {
    zeros_ = context_->allocate(bytes);
    if (!zeros_) throw OutOfMemory(context_->info().name + " is out of memory");
    clear(zeros_, bytes);
  }
  return zeros_;
}

void refuse_after_fork() {
  if (is_forked_child())
    fail(
        "a GPU cannot be used in a process that was forked after spargo had started; start the process "
        "with spawn instead of fork, or use the device 'cpu'");
}

}  // namespace spargo::detail
