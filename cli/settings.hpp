#pragma once

#include "api/options.hpp"

namespace spargo::cli {

/// The settings of `spargo solve` that both flags and a config file can give.
struct Settings {
  /// By name: the library's options, `device` and `precision`. An option that is columns has the name of its
  /// file.
  api::NamedOptions given;

  std::string device() const;
  std::string precision() const;
  /// With no columns.
  Options options() const;
  std::map<std::string, std::string> column_files() const;
};

inline constexpr const char* device_help = "auto, cpu, cuda, cuda:N, opencl or opencl:N [auto]";

/// Those that are no option of the library.
std::vector<api::OptionInfo> own_settings();
/// All outside any inner solver.
std::vector<api::OptionInfo> list_settings();
/// At any depth.
std::optional<api::OptionInfo> find_setting(std::string_view name);

/// From a JSON file, in which "ilut.pivot_floor" is the key "pivot_floor" of the object "ilut".
Settings read_config(const std::string& path);

}  // namespace spargo::cli
