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

template <class... Args>
void log(Level level, fmt::format_string<Args...> message, Args&&... args) {
  if (level <= log_level()) write_log(level, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace spargo::detail
