#include "flags.hpp"

namespace spargo::cli {
namespace {

using api::OptionKind;

std::string help_of(const api::OptionInfo& setting) {
  std::string help = setting.help;
  if (setting.name == "null_space") help += "; or the word constant";
  if (setting.kind == OptionKind::choice) help += fmt::format(". One of {}", setting.allowed);
  if (setting.kind == OptionKind::inner_solver)
    help += fmt::format(". Any flag of a solver may follow, as in --{}-method", api::flag_of(setting.name));
  if (!setting.by_default.empty()) help += fmt::format(" [{}]", setting.by_default);
  return help;
}

}  // namespace

SettingFlags::SettingFlags(CLI::App& command, std::span<char* const> words) {
  for (const api::OptionInfo& setting : list_settings()) {
    CLI::Option* option = add(command, setting);
    if (setting.name.find('.') != std::string::npos) option->group("Preconditioners");
  }
  for (const std::string_view word : words) {
    if (!word.starts_with("--")) continue;
    const std::string flag(word.substr(0, word.find('=')));
    if (command.get_option_no_throw(flag)) continue;
    if (const auto nested = api::find_option_by_flag(flag.substr(2))) add(command, *nested)->group("");
  }
}

CLI::Option* SettingFlags::add(CLI::App& command, const api::OptionInfo& setting) {
  const std::string name = "--" + api::flag_of(setting.name), help = help_of(setting);
  Flag& flag = flags_.emplace_back(Flag{setting.name, false});
  const auto taking = [&]<class T>(T initial, const char* placeholder) {
    return command.add_option(name, flag.value.emplace<T>(initial), help)->type_name(placeholder);
  };
  switch (setting.kind) {
    case OptionKind::flag: flag.option = command.add_flag(name, std::get<bool>(flag.value), help); break;
    case OptionKind::integer: flag.option = taking(std::int64_t(), "N"); break;
    case OptionKind::number: flag.option = taking(double(), "X"); break;
    case OptionKind::choice: flag.option = taking(std::string(), "NAME"); break;
    case OptionKind::matrix:
    case OptionKind::columns: flag.option = taking(std::string(), "FILE"); break;
    case OptionKind::offsets:
      flag.option = taking(std::vector<std::int64_t>(), "0,N,...")->delimiter(',')->allow_extra_args(false);
      break;
    case OptionKind::inner_solver:
      // It is only the start of other flags, and is here for the help.
      flag.option = taking(std::string(), "-...")->check([name](const std::string&) {
        return fmt::format("it only starts other flags, such as {0}-method and {0}-precond", name);
      });
      break;
  }
  return flag.option;
}

void SettingFlags::apply_to(Settings& settings) const {
  for (const Flag& flag : flags_) {
    if (flag.option->count() == 0) continue;
    // An empty value, as from an unset variable of the shell, leaves the choice to the library.
    if (flag.option->results().back().empty()) {
      settings.given.erase(flag.name);
    } else {
      settings.given.insert_or_assign(flag.name, flag.value);
    }
  }
}

}  // namespace spargo::cli
