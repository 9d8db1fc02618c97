#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

namespace spargo {

/// The types that matrices hold, and that systems are solved in.
template <class T>
concept Value = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// 32 or 64 bits, with or without a sign.
template <class T>
concept Integer = std::integral<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// The types that vectors and scalars hold.
template <class T>
concept Element = Value<T> || Integer<T>;

/// `double` for `std::complex<double>`, and a real type for itself.
template <Value T>
using Real = decltype(std::real(T{}));

/// Which of A, its transpose and its conjugate transpose is meant.
enum class Mode { plain, transposed, adjoint };

/// A side of the diagonal.
enum class Triangle { lower, upper };

/// How a dense matrix lies in memory.
enum class Order { column_major, row_major };

/// What new entries hold: zeros, or whatever the memory held.
enum class Init { zero, none };

/// The library's version, such as "0.1.0".
const char* version();

}  // namespace spargo
