#include "api/devices.hpp"

#include "binding.hpp"

namespace spargo::python {

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device")
      .def(nb::init<std::string_view>(), without_gil())
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("description", &Device::description)
      .def(
          "on_stream",
          [](const Device& device, std::uintptr_t stream, nb::object owner) {
            return api::on_borrowed_stream(device, stream, shared(std::move(owner)));
          },
          nb::arg(), nb::arg().none())
      .def("follow",
           [](const Device& device, const Device& other) {
             if (device != other) device.wait_for(other.record());
           })
      .def("synchronize", &Device::synchronize, without_gil())
      .def("set_memory_limit", &Device::set_memory_limit, without_gil())
      .def("trim_memory", &Device::trim_memory, without_gil())
      .def("memory", [](const Device& device) {
        const MemoryUse use = device.memory();
        return std::tuple(use.in_use, use.held, use.peak, use.limit);
      });

  module.def("automatic_device", api::automatic_device);
  module.def(
      "devices",
      [] {
        std::vector<std::tuple<std::string, std::string, bool, bool, bool, std::size_t>> found;
        for (const DeviceInfo& info : devices())
          found.emplace_back(info.name, info.description, info.available, info.gpu, info.doubles,
                             info.memory);
        return found;
      },
      without_gil());
}

}  // namespace spargo::python
