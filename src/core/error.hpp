#pragma once

#include <spargo/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace spargo::detail {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace spargo::detail
