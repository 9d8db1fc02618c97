#include "core/log.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace spargo::detail {
namespace {
constexpr std::array<std::string_view, 4> level_names = {"off", "warn", "info", "debug"};
std::atomic<void (*)(const std::string&)> warning_handler = nullptr;
}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Level log_level() {
  static const Level level = [] {
    const std::string name = environment("SPARGO_LOG");
    const auto* found = std::find(level_names.begin(), level_names.end(), name);
    if (found != level_names.end()) return static_cast<Level>(found - level_names.begin());
    if (!name.empty())
      write_log(Level::warn, fmt::format("SPARGO_LOG is '{}', which is not off, warn, info or debug", name));
    return Level::warn;
  }();
  return level;
}

void write_log(Level level, std::string_view line) {
  std::fputs(fmt::format("spargo {}: {}\n", level_names[static_cast<int>(level)], line).c_str(), stderr);
}

void warn(const std::string& text) {
  if (const auto handler = warning_handler.load()) return handler(text);
  static std::atomic<std::size_t> latest = 0;
  const std::size_t hash = std::hash<std::string>()(text);
  if (latest.exchange(hash) != hash) log(Level::warn, "{}", text);
}

void set_warning_handler(void (*handler)(const std::string&)) { warning_handler = handler; }

}  // namespace spargo::detail
