#pragma once

// The dialect in C++. A kernel file with no barrier is included in a struct, where it is the CPU's loop
// and its signatures check every launch:
//
//   template <class V>
//   struct JacobiKernels {
//     SPARGO_KERNEL_FILE("precond/jacobi", V);
//   #include "precond/jacobi.kernel"
//   };

#include "core/threads.hpp"
#include "core/types.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

namespace spargo::dialect {

using detail::index_t;
using detail::offset_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

template <class R>
struct Complex {
  R x, y;
};
using c32 = Complex<f32>;
using c64 = Complex<f64>;

using std::acos, std::asin, std::asinh, std::atan, std::atan2, std::ceil, std::copysign, std::cos, std::cosh,
    std::exp, std::fabs, std::floor, std::fma, std::fmax, std::fmin, std::hypot, std::log, std::log10,
    std::log1p, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;

/// The part of a FOR_EACH that the calling thread takes.
inline thread_local detail::Share thread_share;

inline int count_bits(u32 word) { return std::popcount(word); }
inline u32 bits_of_f32(f32 x) { return std::bit_cast<u32>(x); }
inline u64 bits_of_f64(f64 x) { return std::bit_cast<u64>(x); }
inline f32 from_bits_f32(u32 x) { return std::bit_cast<f32>(x); }
inline f64 from_bits_f64(u64 x) { return std::bit_cast<f64>(x); }

/// peek and poke are for flags that many threads may set at once to the same value.
template <class T>
T peek(T* flag) {
  return std::atomic_ref(*flag).load(std::memory_order_relaxed);
}

template <class T>
void poke(T* flag, std::type_identity_t<T> value) {
  std::atomic_ref(*flag).store(value, std::memory_order_relaxed);
}

inline int fetch_add(int* counter, int amount) { return std::atomic_ref(*counter).fetch_add(amount); }

inline void raise_to(int* largest, int value) {
  for (int seen = peek(largest);
       seen < value && !std::atomic_ref(*largest).compare_exchange_weak(seen, value);) {
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations.
#define HAS_DOUBLE 1
#define KERNEL static
#define FUNCTION [[maybe_unused]] static inline
#define IN(type) const type* __restrict
#define OUT(type) type* __restrict
#define INOUT(type) type*
#define ALIGNED(bytes) alignas(bytes)
#define UNROLL
#define SIMD _Pragma("omp simd")
#define AWAIT(done, row) (void)(done)
#define TEAM_BARRIER(team)
#define FOR_EACH(i, count) \
  for (offset_t i = thread_share.begin(count), i##_end = thread_share.end(count); i < i##_end; ++i)
// Where 2^shift turns share a row: which of them this one is.
#define LANE_OF(turn, shift) ((int)(turn) & ((1 << (shift)) - 1))
#define PREFETCH(pointer) __builtin_prefetch(pointer)
#define ZERO (value_t{})
#define PASTE_NOW(name, type) name##_##type
#define PASTE(name, type) PASTE_NOW(name, type)
#define TYPED(name, type) name
// NOLINTEND(bugprone-macro-parentheses)

#define R f32
#define C c32
#include "kernels/arithmetic.kernel"
#undef R
#undef C
#define R f64
#define C c64
#include "kernels/arithmetic.kernel"
#undef R
#undef C

template <class V>
inline constexpr bool is_complex_value = std::is_class_v<V>;

template <class V>
using RealOf = std::conditional_t<is_complex_value<V>, std::conditional_t<sizeof(V) == 8, f32, f64>, V>;

template <class V>
inline constexpr detail::Type type_of = is_complex_value<V> ? complex_of(detail::type_of<RealOf<V>>)
                                                            : detail::type_of<RealOf<V>>;

template <class V>
V make_value(RealOf<V> re, RealOf<V> im) {
  if constexpr (is_complex_value<V>) {
    return {re, im};
  } else {
    return re;
  }
}

template <class V>
V value_from(std::complex<double> z) {
  return make_value<V>(static_cast<RealOf<V>>(z.real()), static_cast<RealOf<V>>(z.imag()));
}

/// Calls body.operator()<V>() with the dialect's type for `type`.
template <class Body>
decltype(auto) with_type(detail::Type type, const Body& body) {
  switch (type) {
    case detail::Type::f32: return body.template operator()<f32>();
    case detail::Type::f64: return body.template operator()<f64>();
    case detail::Type::c32: return body.template operator()<c32>();
    default: return body.template operator()<c64>();
  }
}

/// The same, for the integers too.
template <class Body>
decltype(auto) with_element_type(detail::Type type, const Body& body) {
  switch (type) {
    case detail::Type::i32: return body.template operator()<i32>();
    case detail::Type::u32: return body.template operator()<u32>();
    case detail::Type::i64: return body.template operator()<i64>();
    case detail::Type::u64: return body.template operator()<u64>();
    default: return with_type(type, body);
  }
}

/// A file that has no values in it takes f32, which every device has.
#define SPARGO_KERNEL_FILE(path, V)                                                       \
  using value_t = V; /* NOLINT(bugprone-macro-parentheses) */                             \
  using real_t = RealOf<V>;                                                               \
  static value_t from_parts(real_t re, real_t im) { return make_value<value_t>(re, im); } \
  static constexpr std::string_view file = path

}  // namespace spargo::dialect
