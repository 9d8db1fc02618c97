#pragma once

#include "settings.hpp"

#include <CLI/CLI.hpp>

#include <list>

namespace spargo::cli {

/// A flag for each setting: "ilut.pivot_floor" is --ilut-pivot-floor.
class SettingFlags {
 public:
  /// Inner solvers nest to any depth, so of their flags it adds only those among the words.
  SettingFlags(CLI::App& command, std::span<char* const> words);

  /// After parsing: those that were given replace what the settings have.
  void apply_to(Settings& settings) const;

 private:
  struct Flag {
    std::string name;
    api::OptionValue value;
    CLI::Option* option = nullptr;
  };

  CLI::Option* add(CLI::App& command, const api::OptionInfo& setting);

  std::list<Flag> flags_;  ///< The parser holds on to their values.
};

}  // namespace spargo::cli
