// A stored entry is a line "name value" for each knob, kept beside the compiled kernels.

#include "device/tuning.hpp"

#include "core/error.hpp"
#include "device/disk_cache.hpp"

#include <algorithm>
#include <sstream>

namespace spargo::detail {
namespace {

struct Family {
  bool (*has)(const Hardware&);
  Tuning tuning;
};

// The first that fits is taken.
constexpr Family families[] = {
    {[](const Hardware& device) { return device.is_host; }, {.family = "CPU"}},
    {[](const Hardware& device) { return !device.info.gpu; },
     {.family = "OpenCL CPU", .group_size = 64, .map_group_size = 64}},
    {[](const Hardware& device) {
       return device.info.name.starts_with("cuda") || device.info.description.starts_with("NVIDIA");
     },
     {.family = "NVIDIA GPU"}},
    {[](const Hardware&) { return true; }, {}},
};

std::string key_of(const Hardware& hardware) {
  const std::string& name = hardware.info.name;
  return fmt::format("{} {}\n", name.substr(0, name.find(':')), hardware.info.description);
}

}  // namespace

std::vector<Knob> knobs_for(const Hardware& hardware) {
  if (hardware.is_host)
    return {{"parallel_work", &Tuning::parallel_work, {16384, 65536, 262144}},
            {"streaming_megabytes", &Tuning::streaming_megabytes, {2, 8, 32, 128, 1 << 20}}};
  std::vector<int> sizes = {64, 128, 256, 512, 1024};
  std::erase_if(sizes, [&](int size) { return size > hardware.largest_group; });
  return {{"map_group_size", &Tuning::map_group_size, sizes},
          {"map_bytes", &Tuning::map_bytes, {16, 32, 64, 128}},
          {"reduction_bytes", &Tuning::reduction_bytes, {16, 32, 64, 128}}};
}

Tuning family_tuning(const Hardware& hardware) {
  Tuning tuning = std::find_if(std::begin(families), std::end(families), [&](const Family& family) {
                    return family.has(hardware);
                  })->tuning;
  for (int* size : {&tuning.group_size, &tuning.map_group_size})
    while (*size > hardware.largest_group) *size /= 2;
  return tuning;
}

Tuning stored_tuning(const Hardware& hardware) {
  Tuning tuning = family_tuning(hardware);
  std::istringstream lines(read_cached(Cached::tuning, key_of(hardware)).value_or(""));
  std::string name;
  for (int value = 0; lines >> name >> value;)
    for (const Knob& knob : knobs_for(hardware))
      if (knob.name == name && std::count(knob.choices.begin(), knob.choices.end(), value) > 0)
        tuning.*knob.member = value;
  return tuning;
}

void store_tuning(const Hardware& hardware, const Tuning& tuning) {
  const Tuning usual = family_tuning(hardware);
  std::string lines;
  for (const Knob& knob : knobs_for(hardware))
    if (tuning.*knob.member != usual.*knob.member)
      lines += fmt::format("{} {}\n", knob.name, tuning.*knob.member);
  if (cache_folder().empty()) fail("there is nowhere to store the result: the cache is off");
  if (!write_cached(Cached::tuning, key_of(hardware), lines))
    fail("cannot write to {}; name another folder in SPARGO_CACHE", cache_folder().string());
}

}  // namespace spargo::detail
