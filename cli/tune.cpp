#include "api/tuning.hpp"
#include "commands.hpp"
#include "json.hpp"

namespace spargo::cli {

void tune(const std::string& name, bool reset, bool json) {
  const Device device(name);
  const std::string_view family = api::family_to_tune(device);
  if (!json)
    std::cout << fmt::format("{} ({}), of the family {}", device.name(), device.description(), family)
              << std::endl;

  Json parameters = Json::object();
  api::tune(device, reset ? api::Tune::reset : api::Tune::measure, [&](const api::TunedParameter& each) {
    parameters[std::string(each.name)] = {
        {"value", each.value}, {"default", each.by_default}, {"speedup", each.speedup}};
    if (json) return;
    const std::string remark = each.speedup > 1
                                   ? fmt::format("{:.2f}x the default of {}", each.speedup, each.by_default)
                                   : "the default";
    std::cout << fmt::format("  {:<22}{:>8}  {}", each.name, each.value, remark) << std::endl;
  });
  if (json) print({{"device", device.name()}, {"family", family}, {"parameters", parameters}});
}

}  // namespace spargo::cli
