#pragma once

#include <spargo/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace spargo::detail {

/// A triangle with a zero on its diagonal. SciPy has an error of its own for that.
class SingularTriangle : public Error {
 public:
  using Error::Error;
};

/// A system that factors could not solve. SciPy has its own ways to say that.
class SingularMatrix : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace spargo::detail
