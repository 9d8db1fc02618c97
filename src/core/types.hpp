#pragma once

#include <spargo/types.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace spargo::detail {

using index_t = std::int32_t;   ///< A row or column on one device.
using offset_t = std::int64_t;  ///< A length, or a position among entries.

inline constexpr offset_t largest_index = std::numeric_limits<index_t>::max();

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_double(Type type) { return type == Type::f64 || type == Type::c64; }
constexpr Type real_of(Type type) { return is_double(type) ? Type::f64 : Type::f32; }
constexpr Type complex_of(Type type) { return is_double(type) ? Type::c64 : Type::c32; }

constexpr std::size_t size_of(Type type) {
  return (is_double(type) ? sizeof(double) : sizeof(float)) * (is_complex(type) ? 2 : 1);
}

constexpr double epsilon_of(Type type) {
  return is_double(type) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
}

constexpr double largest_of(Type type) {
  return is_double(type) ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

/// The suffix of the type's functions in kernel source.
constexpr std::string_view suffix_of(Type type) {
  constexpr std::string_view suffixes[] = {"f32", "f64", "c32", "c64"};
  return suffixes[static_cast<int>(type)];
}

constexpr offset_t divide_up(offset_t count, offset_t part) { return (count + part - 1) / part; }

/// Calls X(T) for each value type, to instantiate a public template.
#define SPARGO_FOR_EACH_VALUE(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)

}  // namespace spargo::detail
