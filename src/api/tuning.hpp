#pragma once

#include <spargo/device.hpp>

#include <functional>
#include <string_view>

namespace spargo::api {

struct TunedParameter {
  std::string_view name;
  int value, by_default;
  double speedup;  ///< Over the default; 1 where that stays.
};

/// The family whose defaults the device has. It throws where a tuning could not be stored, so ask before the
/// time is spent.
std::string_view family_to_tune(const Device& device);

enum class Tune { measure, reset };

/// Goes through the device's launch parameters, tells of each as it is decided, and stores them all.
void tune(const Device& device, Tune what, const std::function<void(const TunedParameter&)>& decided);

}  // namespace spargo::api
