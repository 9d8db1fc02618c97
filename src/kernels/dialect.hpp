#pragma once

// The dialect in C++. A kernel file with no barrier is included in a struct, where it is the CPU's loop
// and its signatures check every launch:
//
//   template <class V>
//   struct JacobiKernels {
//     SPARGO_KERNEL_FILE("precond/jacobi", V);
//   #include "precond/jacobi.kernel"
//   };

#include "core/types.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

namespace spargo::dialect {

using detail::index_t;
using detail::offset_t;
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

using std::copysign, std::cos, std::cosh, std::exp, std::fabs, std::fma, std::hypot, std::sin, std::sinh,
    std::sqrt;

inline int count_bits(u32 word) { return std::popcount(word); }
inline u32 bits_of_f32(f32 x) { return std::bit_cast<u32>(x); }
inline u64 bits_of_f64(f64 x) { return std::bit_cast<u64>(x); }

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
#define KERNEL static
#define FUNCTION [[maybe_unused]] static inline
#define IN(type) const type* __restrict
#define OUT(type) type* __restrict
#define INOUT(type) type*
#define ALIGNED(bytes) alignas(bytes)
#define UNROLL
#define FOR_EACH(i, count) _Pragma("omp for schedule(static) nowait") for (offset_t i = 0; i < (count); ++i)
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
using RealOf = decltype(real_part(V{}));

template <class V>
inline constexpr bool is_complex_value = !std::is_same_v<V, RealOf<V>>;

template <class V>
inline constexpr detail::Type type_of = sizeof(RealOf<V>) == 4
                                            ? (is_complex_value<V> ? detail::Type::c32 : detail::Type::f32)
                                            : (is_complex_value<V> ? detail::Type::c64 : detail::Type::f64);

template <class V>
V make_value(RealOf<V> re, RealOf<V> im) {
  if constexpr (is_complex_value<V>) {
    return {re, im};
  } else {
    return re;
  }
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

/// A file that has no values in it takes f32, which every device has.
#define SPARGO_KERNEL_FILE(path, V)                                                       \
  using value_t = V; /* NOLINT(bugprone-macro-parentheses) */                             \
  using real_t = RealOf<V>;                                                               \
  static value_t from_parts(real_t re, real_t im) { return make_value<value_t>(re, im); } \
  static constexpr std::string_view file = path

}  // namespace spargo::dialect
