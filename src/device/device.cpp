#include <spargo/detail/array.hpp>
#include <spargo/device.hpp>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/process.hpp"
#include "device/backend.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

namespace spargo {
namespace detail {
namespace {

std::array<Backend, 3> backends() { return {cuda_backend(), opencl_backend(), cpu_backend()}; }

/// The devices that something still holds. It is never destroyed, so globals may open a device at exit.
struct OpenDevices {
  struct Entry {
    std::weak_ptr<Context> context;
    std::weak_ptr<Queue> queue;
  };
  Mutex mutex;
  std::map<std::string, Entry> by_name;
};

QueuePtr open(const Backend& backend, int index, const DeviceInfo& info) {
  if (!info.available) fail("the device '{}' is not available: it is {}", info.name, info.description);
  static auto* const devices = new OpenDevices;
  const UpdateLock lock(devices->mutex);
  auto& entry = devices->by_name[info.name];
  if (auto queue = entry.queue.lock()) return queue;
  auto context = entry.context.lock();
  if (!context) {
    context = backend.open(index, info);
    log(Level::info, "opened {}: {}", info.name, info.description);
  }
  auto queue = context->make_queue();
  entry = {context, queue};
  return queue;
}

QueuePtr open_automatic() {
  for (const Backend& backend : {cuda_backend(), opencl_backend()}) {
    std::vector<DeviceInfo> found;
    try {
      found = backend.list();
    } catch (const Error& error) {
      log(Level::info, "auto passes over {}: {}", backend.name, error.what());
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      try {
        if (!found[i].available) fail("it is {}", found[i].description);
        if (suits_auto(found[i])) return open(backend, static_cast<int>(i), found[i]);
      } catch (const Error& error) {
        log(Level::warn, "auto passes over {}: {}", found[i].name, error.what());
      }
    }
  }
  return host_queue();
}

QueuePtr open_named(std::string_view name) {
  const std::size_t colon = name.find(':');
  const auto all = backends();
  const auto* backend =
      std::find_if(all.begin(), all.end(), [&](const Backend& b) { return b.name == name.substr(0, colon); });
  int index = 0;
  bool well_formed = backend != all.end();
  if (colon != std::string_view::npos) {
    const auto parsed = std::from_chars(name.begin() + colon + 1, name.end(), index);
    well_formed = well_formed && parsed.ec == std::errc() && parsed.ptr == name.end() && index >= 0;
  }
  if (!well_formed)
    fail("there is no device '{}'; choose from auto, cpu, cuda, cuda:N, opencl, opencl:N", name);

  std::vector<DeviceInfo> found;
  try {
    found = backend->list();
  } catch (const Error& error) {
    fail("the device '{}' is not available: {}", name, error.what());
  }
  auto best = std::ranges::find_if(found, suits_auto);
  if (best == found.end()) best = std::ranges::find_if(found, &DeviceInfo::available);
  if (colon == std::string_view::npos && best != found.end()) index = static_cast<int>(best - found.begin());
  if (index >= std::ssize(found))
    fail("there is no device '{}'; the last one is {}", name, found.back().name);
  return open(*backend, index, found[index]);
}

QueuePtr open_device(std::string_view name) {
  watch_forks();
  if (name != "auto") return open_named(name);
  const std::string chosen = environment("SPARGO_DEVICE");
  if (chosen.empty() || chosen == "auto") return open_automatic();
  try {
    return open_named(chosen);
  } catch (const Error& error) {
    fail("SPARGO_DEVICE: {}", error.what());
  }
}

}  // namespace

QueuePtr host_queue() { return open_device("cpu"); }

}  // namespace detail

Event::Event(std::shared_ptr<detail::Queue> queue, std::shared_ptr<detail::Marker> marker)
    : queue_(std::move(queue)), inner_(std::move(marker)) {}
bool Event::ready() const { return inner_->ready(); }
void Event::wait() const { inner_->wait(); }

Stream::Stream(const Device& device) : queue_(detail::Access::queue(device)->context().make_queue()) {}

Device::Device(std::string_view name) : queue_(detail::open_device(name)) {}
Device::Device(std::shared_ptr<detail::Queue> queue) : queue_(std::move(queue)) {}

const std::string& Device::name() const { return queue_->context().info().name; }
const std::string& Device::description() const { return queue_->context().info().description; }

Device Device::on(const Stream& stream) const {
  if (&stream.queue_->context() != &queue_->context())
    detail::fail("the stream belongs to {}, not to {}", stream.queue_->context().info().name, name());
  return Device(stream.queue_);
}

Event Device::record() const { return {queue_, queue_->mark()}; }

void Device::wait_for(const Event& event) const {
  if (&event.queue_->context() != &queue_->context()) return event.wait();
  queue_->wait_for(*event.inner_);
}

void Device::synchronize() const { queue_->finish(); }
MemoryUse Device::memory() const { return queue_->context().pool().use(); }
void Device::set_memory_limit(std::size_t bytes) const { queue_->context().pool().set_limit(bytes); }
void Device::trim_memory() const { queue_->context().pool().trim(); }

std::vector<DeviceInfo> devices() {
  detail::watch_forks();
  std::vector<DeviceInfo> all;
  for (const detail::Backend& backend : detail::backends()) {
    try {
      for (DeviceInfo& info : backend.list()) all.push_back(std::move(info));
    } catch (const Error& error) {
      all.push_back({.name = std::string(backend.name), .description = error.what()});
    }
  }
  return all;
}

}  // namespace spargo
