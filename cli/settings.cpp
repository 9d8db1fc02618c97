#include "settings.hpp"

namespace spargo::cli {
namespace {

using api::OptionInfo, api::OptionKind;

std::string own_setting(const Settings& settings, const std::string& name) {
  const auto given = settings.given.find(name);
  if (given != settings.given.end()) return std::get<std::string>(given->second);
  return find_setting(name).value().by_default;
}

bool names_a_file(const std::string& name) {
  const std::optional<OptionInfo> option = api::find_option(name);
  return option && is_given_as_file(option->kind);
}

}  // namespace

std::string Settings::device() const { return own_setting(*this, "device"); }
std::string Settings::precision() const { return own_setting(*this, "precision"); }

Options Settings::options() const {
  api::NamedOptions named = given;
  for (const OptionInfo& own : own_settings()) named.erase(own.name);
  for (const auto& [name, file] : column_files()) named.erase(name);
  return api::options_from(named);
}

std::map<std::string, std::string> Settings::column_files() const {
  std::map<std::string, std::string> files;
  for (const auto& [name, value] : given)
    if (names_a_file(name)) files[name] = std::get<std::string>(value);
  return files;
}

std::vector<OptionInfo> own_settings() {
  return {
      {"device", OptionKind::choice, "Where to solve", "auto, cpu, cuda, cuda:N, opencl, opencl:N", "auto"},
      {"precision", OptionKind::choice, "What to solve in", "single, double", "double"}};
}

std::vector<OptionInfo> list_settings() {
  std::vector<OptionInfo> all = own_settings();
  std::ranges::move(api::list_options(), std::back_inserter(all));
  return all;
}

std::optional<OptionInfo> find_setting(std::string_view name) {
  for (const OptionInfo& own : own_settings())
    if (own.name == name) return own;
  return api::find_option(name);
}

}  // namespace spargo::cli
