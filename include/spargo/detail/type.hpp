#pragma once

// Everything in spargo::detail is private, and may change in any release.
//
// The library is compiled once for all element types, and carries the type as a value. The rules for mixing
// them are constexpr, so that the templates and the compiled library follow the same ones.

#include <spargo/types.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace spargo::detail {

enum class Type : std::uint8_t { f32, f64, c32, c64, i32, u32, i64, u64 };

template <Type type>
using ElementOf = std::tuple_element_t<static_cast<std::size_t>(type),
                                       std::tuple<float, double, std::complex<float>, std::complex<double>,
                                                  std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>>;

template <class T>
inline constexpr bool is_complex_v =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Number = std::is_arithmetic_v<T> || is_complex_v<T>;

/// A short integer counts as 32 bits, and a long double as a double.
template <Number T>
inline constexpr Type type_of = is_complex_v<T>               ? (sizeof(T) == 8 ? Type::c32 : Type::c64)
                                : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Type::f32 : Type::f64)
                                : sizeof(T) == 8              ? (std::is_signed_v<T> ? Type::i64 : Type::u64)
                                : sizeof(T) == 4 && !std::is_signed_v<T> ? Type::u32
                                                                         : Type::i32;

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_double(Type type) { return type == Type::f64 || type == Type::c64; }
constexpr bool is_integer(Type type) { return type >= Type::i32; }
constexpr bool is_unsigned(Type type) { return type == Type::u32 || type == Type::u64; }

constexpr Type real_of(Type type) {
  return type == Type::c32 ? Type::f32 : type == Type::c64 ? Type::f64 : type;
}
constexpr Type complex_of(Type type) { return is_double(type) ? Type::c64 : Type::c32; }
/// What a function that integers lack computes in.
constexpr Type floating_of(Type type) { return is_integer(type) ? Type::f64 : type; }
/// What a sum is kept in.
constexpr Type summed_as(Type type) {
  return !is_integer(type) ? type : is_unsigned(type) ? Type::u64 : Type::i64;
}

/// An operand's type, and whether it is a number from the host, which gives way to the other side's type.
struct OperandType {
  Type type;
  bool yields = false;
};

constexpr Type promoted(OperandType a, OperandType b) {
  if (is_integer(a.type) != is_integer(b.type)) return is_integer(a.type) ? b.type : a.type;
  if (is_integer(a.type)) {
    if (a.yields != b.yields) return a.yields ? b.type : a.type;
    return a.type == b.type ? a.type : is_unsigned(a.type) && is_unsigned(b.type) ? Type::u64 : Type::i64;
  }
  const bool wide =
      a.yields == b.yields ? is_double(a.type) || is_double(b.type) : is_double(a.yields ? b.type : a.type);
  const Type real = wide ? Type::f64 : Type::f32;
  return is_complex(a.type) || is_complex(b.type) ? complex_of(real) : real;
}

}  // namespace spargo::detail
