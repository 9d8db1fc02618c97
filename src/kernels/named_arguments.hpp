#pragma once

// The arguments of a long launch carry the names of their parameters, as in arg<"rows">(count). The first
// such launch compares them with the kernel's own text, and throws where they differ.

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <string_view>

namespace spargo::detail {

template <std::size_t size>
struct ParameterName {
  constexpr ParameterName(const char (&name)[size]) { std::copy_n(name, size, text); }
  char text[size] = {};
};

template <ParameterName parameter, class T>
struct Named {
  static constexpr std::string_view name = parameter.text;
  const T& value;
};

template <ParameterName parameter, class T>
Named<parameter, T> arg(const T& value) {
  return {value};
}

/// Where a list of parameters is written: in a kernel of those files, or in a macro that several share.
struct ParameterList {
  std::string_view files, name;
};

struct ArgumentShape {
  std::string_view name;
  std::size_t bytes;  ///< 0 where the compiler has already checked the type.
};

/// Throws unless the list starts with parameters of these names and sizes. Macros within it are skipped.
void check_arguments(const ParameterList& list, std::initializer_list<ArgumentShape> arguments);

/// The same, once for each combination of names and types.
template <class... Arguments>
void check_arguments_once(const ParameterList& list, std::initializer_list<ArgumentShape> arguments) {
  static std::atomic<bool> is_checked = false;
  if (is_checked) return;
  check_arguments(list, arguments);
  is_checked = true;
}

}  // namespace spargo::detail
