#include "expression/loops.hpp"

#include "device/cpu/simd.hpp"
#include "expression/functions.hpp"

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace spargo::detail {
namespace {

using dialect::i32, dialect::RealOf, dialect::with_element_type;

template <class Function, class V, int operands, class First = V>
void map(int count, void* result, const void* a, const void* b, const void* c) {
  const auto* x = static_cast<const First*>(a);
  const V *y = static_cast<const V*>(b), *z = static_cast<const V*>(c);
  const auto entry = [=](int i) {
    if constexpr (operands == 1) return Function{}(x[i]);
    if constexpr (operands == 2) return Function{}(x[i], y[i]);
    if constexpr (operands == 3) return Function{}(x[i], y[i], z[i]);
  };
  auto* out = static_cast<decltype(entry(0))*>(result);
#pragma omp simd
  for (int i = 0; i < count; ++i) out[i] = entry(i);
}

#define SPARGO_FUNCTION(name, ...)  \
  struct name##_function {          \
    template <class... V>           \
    auto operator()(V... x) const { \
      return dialect::name(x...);   \
    }                               \
  };
SPARGO_OPERATIONS(SPARGO_FUNCTION)
SPARGO_FUNCTION(choose, )
#undef SPARGO_FUNCTION

template <Op op, class Function, class V>
Loop loop_for() {
  constexpr Operation what = operation(op);
  constexpr Type type = dialect::type_of<V>;
  if constexpr (!what.takes(type) || what.computes_in(type) != type) {
    return nullptr;
  } else if constexpr (what.domain == Domain::floating && op != Op::square_root) {
    return map<Function, V, what.operands>;  // It calls the C library, so SIMD gains nothing.
  } else {
    return vectorised<&map<Function, V, what.operands>>();
  }
}

template <class Outer>
struct WithProduct {
  template <class V>
  V operator()(V a, V b, V c) const {
    return Outer{}(a, dialect::mul(b, c));
  }
};

template <class To>
struct Convert {
  template <class From>
  To operator()(From x) const {
    using R = RealOf<To>;
    const auto re = dialect::real_part(x);
    if constexpr (std::is_same_v<From, To>) {
      return x;
    } else if constexpr (!std::is_integral_v<To>) {
      return dialect::make_value<To>(static_cast<R>(re), static_cast<R>(dialect::imag_part(x)));
    } else if constexpr (std::is_same_v<RealOf<From>, float>) {
      return dialect::from_f32(To{}, re);
    } else if constexpr (std::is_same_v<RealOf<From>, double>) {
      return dialect::from_f64(To{}, re);
    } else if constexpr (std::is_signed_v<From>) {
      return dialect::from_i64(To{}, re);
    } else {
      return dialect::from_u64(To{}, re);
    }
  }
};

template <class V>
void fill(int count, void* result, const void* a, const void*, const void*) {
  const V value = *static_cast<const V*>(a);
  for (int i = 0; i < count; ++i) static_cast<V*>(result)[i] = value;
}

template <class V>
void stream(int count, void* result, const void* a, const void*, const void*) {
  auto* to = static_cast<std::byte*>(result);
  const auto* from = static_cast<const std::byte*>(a);
  const std::size_t bytes = count * sizeof(V);
  std::size_t done = 0;
#ifdef __x86_64__
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % 16);
  std::memcpy(to, from, done);
  for (; done + 16 <= bytes; done += 16)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

template <class V, class Position, bool fetches>
void move(const Array& array, offset_t first, int count, void* tile) {
  V *entries = reinterpret_cast<V*>(host_address(array)), *near = static_cast<V*>(tile);
  const offset_t stride = array.stride;
  const auto* places =
      reinterpret_cast<const Position*>(array.places ? host_address(array.places->positions) : nullptr);
  for (int i = 0; i < count; ++i) {
    V& far = entries[(places ? places[first + i] : first + i) * stride];
    (fetches ? near[i] : far) = fetches ? far : near[i];
  }
}

template <bool fetches>
MoveLoop move_loop(const Array& array) {
  return with_element_type(array.type, [&]<class V>() -> MoveLoop {
    return array.places && array.places->positions.type == Type::i32 ? move<V, i32, fetches>
                                                                     : move<V, offset_t, fetches>;
  });
}

}  // namespace

Loop operation_loop(Op op, Type type) {
#define SPARGO_ROW(name, ...) loop_for<Op::name, name##_function, V>(),
  return with_element_type(type, [&]<class V>() {
    static const Loop loops[] = {SPARGO_OPERATIONS(SPARGO_ROW)
                                     vectorised<&map<choose_function, V, 3, i32>>()};
    return loops[static_cast<int>(op)];
  });
#undef SPARGO_ROW
}

Loop product_loop(Op add_or_sub, Type type) {
  return with_element_type(type, [&]<class V>() -> Loop {
    return add_or_sub == Op::add ? vectorised<&map<WithProduct<add_function>, V, 3>>()
                                 : vectorised<&map<WithProduct<sub_function>, V, 3>>();
  });
}

Loop convert_loop(Type from, Type to) {
  return with_element_type(from, [&]<class From>() {
    return with_element_type(to, []<class To>() -> Loop { return vectorised<&map<Convert<To>, From, 1>>(); });
  });
}

Loop fill_loop(Type type) {
  return with_element_type(type, []<class V>() -> Loop { return vectorised<&fill<V>>(); });
}

Loop streaming_loop(Type type) {
  return with_element_type(type, []<class V>() -> Loop { return stream<V>; });
}

MoveLoop fetch_loop(const Array& array) { return move_loop<true>(array); }
MoveLoop place_loop(const Array& array) { return move_loop<false>(array); }

}  // namespace spargo::detail
