#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace spargo {

/// The types that vectors and matrices hold.
template <class T>
concept Value = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// `double` for `std::complex<double>`, and a real type for itself.
template <class T>
using Real = decltype(std::real(T{}));

/// Which of A, its transpose and its conjugate transpose is meant.
enum class Mode { plain, transposed, adjoint };

/// The library's version, such as "0.1.0".
const char* version();

namespace detail {

/// The library is compiled once for all value types, and carries the type as a value.
enum class Type : std::uint8_t { f32, f64, c32, c64 };

template <class T>
inline constexpr bool is_complex_v =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <Value T>
inline constexpr Type type_of = std::same_as<T, float>                 ? Type::f32
                                : std::same_as<T, double>              ? Type::f64
                                : std::same_as<T, std::complex<float>> ? Type::c32
                                                                       : Type::c64;

}  // namespace detail
}  // namespace spargo
