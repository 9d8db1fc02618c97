#include "expression/loops.hpp"

#include "device/cpu/simd.hpp"
#include "expression/functions.hpp"
#include "expression/panel_row.hpp"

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
  } else if constexpr (what.domain == Domain::floating && op != Op::square_root && op != Op::chain) {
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
void exchange(int count, void* result, const void* a, const void*, const void*) {
  V *x = static_cast<V*>(result), *y = static_cast<V*>(const_cast<void*>(a));
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    const V first = x[i], second = y[i];
    x[i] = second;
    y[i] = first;
  }
}

/// out[i] = entry(i), a cache line at a time and past the caches.
template <class V, class Entry>
void stream_entries(int count, V* out, const Entry& entry) {
  int i = 0;
#ifdef __x86_64__
  constexpr int line = 64 / sizeof(V);
  for (; i < count && reinterpret_cast<std::uintptr_t>(out + i) % 64 != 0; ++i) out[i] = entry(i);
  for (; i + line <= count; i += line) {
    alignas(64) V values[line];
#pragma omp simd
    for (int k = 0; k < line; ++k) values[k] = entry(i + k);
    for (int k = 0; k < 4; ++k)
      _mm_stream_si128(reinterpret_cast<__m128i*>(out + i) + k,
                       _mm_load_si128(reinterpret_cast<const __m128i*>(values) + k));
  }
#endif
  for (; i < count; ++i) out[i] = entry(i);
}

template <class V>
void stream(int count, void* result, const void* a, const void*, const void*) {
  stream_entries(count, static_cast<V*>(result), [=](int i) { return static_cast<const V*>(a)[i]; });
}

template <class R, int terms, bool past_caches>
void combine_terms(int count, void* result, const void* const* given, const double* factors) {
  const R* term[terms];
  R factor[terms];
  for (int k = 0; k < terms; ++k) {
    term[k] = static_cast<const R*>(given[k]);
    factor[k] = static_cast<R>(factors[k]);
  }
  const auto entry = [&](int i) {
    R sum = factor[0] * term[0][i];
#pragma GCC unroll 4
    for (int k = 1; k < terms; ++k) sum += factor[k] * term[k][i];
    return sum;
  };
  R* out = static_cast<R*>(result);
  if (past_caches) return stream_entries(count, out, entry);
#pragma omp simd
  for (int i = 0; i < count; ++i) out[i] = entry(i);
}

template <class R, bool past_caches>
CombinationLoop combination_of(int terms) {
  static_assert(most_terms == 3);
  return terms == 1   ? vectorised<&combine_terms<R, 1, past_caches>>()
         : terms == 2 ? vectorised<&combine_terms<R, 2, past_caches>>()
                      : vectorised<&combine_terms<R, 3, past_caches>>();
}

template <class V, class Position, bool fetches, int columns>
void move(const Array& array, offset_t first, int count, void* tile) {
  V *entries = reinterpret_cast<V*>(host_address(array)), *near = static_cast<V*>(tile);
  const offset_t stride = array.stride, pitch = array.pitch;
  const auto* places =
      reinterpret_cast<const Position*>(array.places ? host_address(array.places->positions) : nullptr);
  for (offset_t row = first / columns, end = row + count / columns; row < end; ++row, near += columns) {
    V* far = entries + (places ? places[row] : row) * stride;
    if (fetches && pitch == 0) {
      std::fill_n(near, columns, V(*far));
    } else if (columns > 1 && pitch == 1) {
      std::memcpy(fetches ? near : far, fetches ? far : near, columns * sizeof(V));
    } else {
      for (int c = 0; c < columns; ++c)
        (fetches ? near[c] : far[c * pitch]) = fetches ? far[c * pitch] : near[c];
    }
  }
}

template <bool fetches>
MoveLoop move_loop(const Array& array, int columns) {
  return with_element_type(array.type, [&]<class V>() {
    return with_columns(columns, [&]<int known>() -> MoveLoop {
      return array.places && array.places->positions.type == Type::i32 ? move<V, i32, fetches, known>
                                                                       : move<V, offset_t, fetches, known>;
    });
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

Loop swap_loop(Type type) {
  return with_element_type(type, []<class V>() -> Loop { return vectorised<&exchange<V>>(); });
}

Loop streaming_loop(Type type) {
  return with_element_type(type, []<class V>() -> Loop { return vectorised<&stream<V>>(); });
}

CombinationLoop combination_loop(Type type, int terms, bool past_caches) {
  if (is_double(type))
    return past_caches ? combination_of<double, true>(terms) : combination_of<double, false>(terms);
  return past_caches ? combination_of<float, true>(terms) : combination_of<float, false>(terms);
}

MoveLoop fetch_loop(const Array& array, int columns) { return move_loop<true>(array, columns); }
MoveLoop place_loop(const Array& array, int columns) { return move_loop<false>(array, columns); }

}  // namespace spargo::detail
