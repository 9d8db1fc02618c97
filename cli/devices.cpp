#include <spargo/device.hpp>

#include "commands.hpp"
#include "json.hpp"

#include <fmt/core.h>

namespace spargo::cli {

void list_devices(bool json) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices()) {
    list.push_back({{"name", device.name},
                    {"available", device.available},
                    {"description", device.description},
                    {"gpu", device.gpu},
                    {"doubles", device.doubles},
                    {"memory", device.memory}});
    if (json) continue;
    if (device.available) {
      std::cout << fmt::format("{:<10}{}, {:.1f} GiB{}\n", device.name, device.description,
                               static_cast<double>(device.memory) / 0x1p30,
                               device.doubles ? "" : ", single precision only");
    } else {
      std::cout << fmt::format("{:<10}not available: {}\n", device.name, device.description);
    }
  }
  if (json) print(list);
}

}  // namespace spargo::cli
