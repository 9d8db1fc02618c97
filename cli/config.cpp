#include "commands.hpp"
#include "core/error.hpp"
#include "json.hpp"

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

namespace spargo::cli {
namespace {

template <class T>
bool holds(const Json& value) {
  if constexpr (std::is_integral_v<T>) {
    const double number = value.is_number() ? value.get<double>() : 0.5;
    return number == std::floor(number) &&
           std::abs(number) < static_cast<double>(std::numeric_limits<T>::max());
  } else {
    return std::is_floating_point_v<T> ? value.is_number() : value.is_string();
  }
}

}  // namespace

void read_config(const std::string& path, Settings& settings) {
  std::ifstream file(path);
  if (!file) detail::fail("{}: cannot open it: {}", path, std::strerror(errno));
  Json config;
  try {
    config = Json::parse(file, nullptr, true, true);
  } catch (const std::exception& error) {
    detail::fail("{}: this is not JSON: {}", path, error.what());
  }
  if (!config.is_object()) detail::fail("{}: the settings must be one JSON object", path);

  std::string known;
  const auto take = [&]<class T>(const std::string& key, std::optional<T>& setting) {
    known += (known.empty() ? "" : ", ") + key;
    const Json value = config.value(key, Json());
    config.erase(key);
    if (value.is_null()) return;
    if (!holds<T>(value))
      detail::fail("{}: {} must be {}, and is {}", path, key,
                   std::is_integral_v<T>         ? "a whole number"
                   : std::is_floating_point_v<T> ? "a number"
                                                 : "a string",
                   value.dump());
    if (!setting) setting = value.get<T>();
  };
  take("device", settings.device);
  take("method", settings.method);
  take("precond", settings.precond);
  take("precision", settings.precision);
  take("rtol", settings.rtol);
  take("atol", settings.atol);
  take("max_iters", settings.max_iters);
  take("restart", settings.restart);
  take("omega", settings.omega);
  if (!config.empty())
    detail::fail("{}: there is no setting '{}'; choose from {}", path, config.begin().key(), known);
}

}  // namespace spargo::cli
