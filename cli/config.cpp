#include "json.hpp"
#include "settings.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

namespace spargo::cli {
namespace {

using api::fail;

Json parse_file(const std::string& path) {
  std::ifstream file(path);
  if (!file) fail("{}: cannot open it: {}", path, std::strerror(errno));
  // Copying or printing a value recurses, so its depth must be bounded.
  const auto check_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (constexpr int deepest = 32; depth > deepest) fail("{}: it is nested over {} deep", path, deepest);
    return true;
  };
  try {
    return Json::parse(file, check_depth, true, true);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail("{}: this is not JSON: {}", path, error.what());
  }
}

/// A number such as 1e3 counts.
bool is_whole_number(const Json& value) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number == std::floor(number) && std::abs(number) < 0x1p63;
}

/// Nothing where it is of another kind.
std::optional<api::OptionValue> value_from(const Json& value, api::OptionKind kind) {
  using api::OptionKind;
  if (kind == OptionKind::flag && value.is_boolean()) return value.get<bool>();
  if (kind == OptionKind::integer && is_whole_number(value)) return value.get<std::int64_t>();
  if (kind == OptionKind::number && value.is_number()) return value.get<double>();
  if (kind == OptionKind::choice && value.is_string()) return value.get<std::string>();
  if (kind == OptionKind::offsets && value.is_array() &&
      std::all_of(value.begin(), value.end(), is_whole_number))
    return value.get<std::vector<std::int64_t>>();
  return std::nullopt;
}

[[noreturn]] void refuse_unknown(const std::string& path, const std::string& name) {
  std::vector<std::string> known;
  for (const api::OptionInfo& setting : list_settings()) known.push_back(setting.name);
  fail("{}: there is no setting '{}'; choose from {}", path, name, fmt::format("{}", fmt::join(known, ", ")));
}

void read_object(const Json& object, const std::string& prefix, const std::string& path, Settings& settings) {
  for (const auto& [key, value] : object.items()) {
    const std::string name = prefix + key;
    if (api::is_option_group(name)) {
      const bool is_list = value.is_array() && api::is_option_list(name);
      if (!value.is_object() && !value.is_null() && !is_list)
        fail("{}: {} must be an object of its settings, and is {}", path, name, value.dump());
      read_object(value, name + '.', path, settings);
      continue;
    }
    const std::optional<api::OptionInfo> setting = find_setting(name);
    if (!setting) refuse_unknown(path, name);
    if (value.is_null()) continue;
    const api::OptionKind kind = is_given_as_file(setting->kind) ? api::OptionKind::choice : setting->kind;
    const std::optional<api::OptionValue> taken = value_from(value, kind);
    if (!taken)
      fail("{}: {} must be {}, and is {}", path, name,
           is_given_as_file(setting->kind) ? "a file's name" : describe(kind), value.dump().substr(0, 200));
    settings.given.insert_or_assign(name, *taken);
  }
}

}  // namespace

Settings read_config(const std::string& path) {
  const Json config = parse_file(path);
  if (!config.is_object()) fail("{}: the settings must be one JSON object", path);
  Settings settings;
  read_object(config, "", path, settings);
  return settings;
}

}  // namespace spargo::cli
