#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace spargo::detail {

/// The variable's value, or "" where it is not set.
std::string environment(const char* name);

enum class Level { off, warn, info, debug };

/// The level that SPARGO_LOG names; `warn` by default.
Level log_level();
void write_log(Level level, std::string_view line);

/// Tells the user of a result that may be wrong: in the log, where a repeat is left out, or through the
/// handler.
void warn(const std::string& text);
/// Null brings the log back. The handler may throw.
void set_warning_handler(void (*handler)(const std::string& text));

template <class... Args>
void log(Level level, fmt::format_string<Args...> message, Args&&... args) {
  if (level <= log_level()) write_log(level, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace spargo::detail
