#pragma once

#include <spargo/detail/type.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace spargo::detail {

using index_t = std::int32_t;   ///< A row or column on one device.
using offset_t = std::int64_t;  ///< A length, or a position among entries.

inline constexpr offset_t largest_index = std::numeric_limits<index_t>::max();

constexpr std::size_t size_of(Type type) {
  constexpr std::size_t sizes[] = {4, 8, 8, 16, 4, 4, 8, 8};
  return sizes[static_cast<int>(type)];
}

constexpr double epsilon_of(Type type) {
  return is_double(type) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
}

constexpr double largest_of(Type type) {
  return is_double(type) ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

/// The type's name in kernel source, and the suffix of its functions there.
constexpr std::string_view suffix_of(Type type) {
  constexpr std::string_view suffixes[] = {"f32", "f64", "c32", "c64", "i32", "u32", "i64", "u64"};
  return suffixes[static_cast<int>(type)];
}

constexpr offset_t divide_up(offset_t count, offset_t part) { return (count + part - 1) / part; }

/// Calls X(T) for each value type, to instantiate a public template.
#define SPARGO_FOR_EACH_VALUE(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)

}  // namespace spargo::detail
