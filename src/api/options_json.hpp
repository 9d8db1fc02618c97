#pragma once

// Options from JSON, in which "ilut.pivot_floor" is the key "pivot_floor" of the object "ilut". It is all in
// this header, so that the library itself needs no JSON.

#include "api/options.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace spargo::api {

class JsonOptions {
 public:
  using Json = nlohmann::ordered_json;

  /// `own` are the front end's settings beside the library's options.
  explicit JsonOptions(std::vector<OptionInfo> own = {}) : own_(std::move(own)) {}

  /// From a stream or a string. Comments are allowed, and null leaves an option as it is.
  template <class Input>
  NamedOptions read(Input&& input) const {
    const Json object = parse(std::forward<Input>(input));
    if (!object.is_object()) fail("the settings must be one JSON object");
    NamedOptions named;
    read_object(object, "", named);
    return named;
  }

  /// Nothing where it is of another kind.
  static std::optional<OptionValue> value_from(const Json& value, OptionKind kind) {
    if (kind == OptionKind::flag && value.is_boolean()) return value.get<bool>();
    if (kind == OptionKind::integer && is_whole_number(value)) return value.get<std::int64_t>();
    if (kind == OptionKind::number && value.is_number()) return value.get<double>();
    if (kind == OptionKind::choice && value.is_string()) return value.get<std::string>();
    if (kind == OptionKind::offsets && value.is_array() &&
        std::all_of(value.begin(), value.end(), is_whole_number))
      return value.get<std::vector<std::int64_t>>();
    return std::nullopt;
  }

 private:
  template <class Input>
  static Json parse(Input&& input) {
    // Copying or printing a value recurses, so its depth must be bounded.
    const auto check_depth = [](int depth, Json::parse_event_t, const Json&) {
      if (constexpr int deepest = 32; depth > deepest) fail("it is nested over {} deep", deepest);
      return true;
    };
    try {
      return Json::parse(std::forward<Input>(input), check_depth, true, true);
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      fail("this is not JSON: {}", error.what());
    }
  }

  /// A number such as 1e3 counts.
  static bool is_whole_number(const Json& value) {
    if (!value.is_number()) return false;
    const auto number = value.get<double>();
    return number == std::floor(number) && std::abs(number) < 0x1p63;
  }

  OptionInfo find(const std::string& name) const {
    if (const auto own = std::ranges::find(own_, name, &OptionInfo::name); own != own_.end()) return *own;
    if (const std::optional<OptionInfo> option = find_option(name)) return *option;
    std::vector<std::string> known;
    for (const std::vector<OptionInfo>& list : {own_, list_options()})
      for (const OptionInfo& option : list) known.push_back(option.name);
    fail("there is no setting '{}'; choose from {}", name, fmt::format("{}", fmt::join(known, ", ")));
  }

  void read_object(const Json& object, const std::string& prefix, NamedOptions& named) const {
    for (const auto& [key, value] : object.items()) {
      const std::string name = prefix + key;
      if (is_option_group(name)) {
        const bool is_list = value.is_array() && is_option_list(name);
        if (!value.is_object() && !value.is_null() && !is_list)
          fail("{} must be an object of its settings, and is {}", name, value.dump());
        read_object(value, name + '.', named);
        continue;
      }
      const OptionKind kind = find(name).kind;
      if (value.is_null()) continue;
      const std::optional<OptionValue> taken =
          value_from(value, is_given_as_file(kind) ? OptionKind::choice : kind);
      if (!taken)
        fail("{} must be {}, and is {}", name, is_given_as_file(kind) ? "a file's name" : describe(kind),
             value.dump().substr(0, 200));
      named.insert_or_assign(name, *taken);
    }
  }

  std::vector<OptionInfo> own_;
};

}  // namespace spargo::api
