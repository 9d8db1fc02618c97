#include "core/error.hpp"
#include "json.hpp"
#include "settings.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

namespace spargo::cli {
namespace {

// Each stores the value and gives null, or else says what it should have been.
template <class T>
const char* take(const Json& value, T& setting) {
  if constexpr (std::is_same_v<T, bool>) {
    if (!value.is_boolean()) return "true or false";
  } else if constexpr (std::is_integral_v<T>) {
    const double number = value.is_number() ? value.get<double>() : 0.5;
    if (number != std::floor(number) ||
        std::abs(number) >= static_cast<double>(std::numeric_limits<T>::max()))
      return "a whole number";
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!value.is_number()) return "a number";
  } else {
    if (!value.is_string()) return "a string";
  }
  setting = value.get<T>();
  return nullptr;
}

template <class T>
const char* take(const Json& value, std::optional<T>& setting) {
  return take(value, setting.emplace());
}

const char* take(const Json& value, std::vector<std::int64_t>& setting) {
  const auto refused = [&](const Json& item) { return take(item, setting.emplace_back()); };
  return !value.is_array() || std::any_of(value.begin(), value.end(), refused) ? "a list of whole numbers"
                                                                               : nullptr;
}

}  // namespace

Settings read_config(const std::string& path) {
  std::ifstream file(path);
  if (!file) detail::fail("{}: cannot open it: {}", path, std::strerror(errno));
  Json config;
  // Copying or printing a value recurses, so its depth must be bounded.
  const auto check_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (constexpr int deepest = 32; depth > deepest)
      detail::fail("{}: it is nested over {} deep", path, deepest);
    return true;
  };
  try {
    config = Json::parse(file, check_depth, true, true);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    detail::fail("{}: this is not JSON: {}", path, error.what());
  }
  if (!config.is_object()) detail::fail("{}: the settings must be one JSON object", path);

  Settings settings;
  std::set<std::string> groups;
  for_each_setting(settings, [&](const std::string& name, auto&&...) {
    if (const std::size_t dot = name.find('.'); dot != std::string::npos) groups.insert(name.substr(0, dot));
  });
  std::map<std::string, Json> given;
  for (const auto& [key, value] : config.items()) {
    if (!groups.contains(key)) {
      given[key] = value;
    } else if (value.is_object() || value.is_null()) {
      for (const auto& inner : value.items()) given[key + '.' + inner.key()] = inner.value();
    } else {
      detail::fail("{}: {} must be an object of its settings, and is {}", path, key, value.dump());
    }
  }

  std::vector<std::string> known;
  for_each_setting(settings, [&](const std::string& name, auto& setting, const char*, const char*) {
    known.push_back(name);
    const auto found = given.extract(name);
    if (!found || found.mapped().is_null()) return;
    if (const char* wanted = take(found.mapped(), setting))
      detail::fail("{}: {} must be {}, and is {}", path, name, wanted, found.mapped().dump());
  });
  if (!given.empty())
    detail::fail("{}: there is no setting '{}'; choose from {}", path, given.begin()->first,
                 fmt::format("{}", fmt::join(known, ", ")));
  return settings;
}

}  // namespace spargo::cli
