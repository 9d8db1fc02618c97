#pragma once

#include "core/types.hpp"

#include <cmath>
#include <complex>

namespace spargo::detail {

template <class T>
using RealOf = decltype(std::real(T()));
template <class T>
inline constexpr bool is_complex_type = !std::is_floating_point_v<T>;
/// The same kind of number in double or in single precision.
template <class T>
using DoubleOf = std::conditional_t<is_complex_type<T>, std::complex<double>, double>;
template <class T>
using SingleOf = std::conditional_t<is_complex_type<T>, std::complex<float>, float>;

/// Within a factor of √2 of the absolute value, and far cheaper.
template <class T>
RealOf<T> magnitude(T value) {
  if constexpr (is_complex_type<T>) {
    return std::max(std::abs(value.real()), std::abs(value.imag()));
  } else {
    return std::abs(value);
  }
}

template <class T>
T conjugated_if(bool is_wanted, T value) {
  if constexpr (is_complex_type<T>) {
    return is_wanted ? std::conj(value) : value;
  } else {
    return value;
  }
}

/// std::complex would call a function that tells infinities from NaN.
template <class T>
T times(T a, T b) {
  if constexpr (is_complex_type<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

/// 0 for 0, which leaves the unknown of a zero pivot at zero.
template <class T>
T reciprocal_or_zero(T value) {
  return value == T(0) ? T(0) : T(1) / value;
}

}  // namespace spargo::detail
