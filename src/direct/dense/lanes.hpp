#pragma once

// Vectors of the instruction set that this file is compiled for. All of it has internal linkage and calls no
// inline function of the standard library, or the linker could hand other code a copy that needs that set.

#include <immintrin.h>

#include <complex>
#include <utility>

namespace spargo::detail {
namespace {

#ifdef __AVX512F__
inline constexpr int vector_bytes = 64;
#else
inline constexpr int vector_bytes = 32;
#endif

template <class T>
struct PartsOf {
  using Real = T;
  static constexpr int count = 1;
};
template <class R>
struct PartsOf<std::complex<R>> {
  using Real = R;
  static constexpr int count = 2;
};

template <class Real, int bytes>
struct VectorOf {
  using Type [[gnu::vector_size(bytes)]] = Real;
};

/// Complex numbers stay interleaved: the real part, and then the imaginary one.
template <class T, int bytes = vector_bytes>
struct Lanes {
  using Real = typename PartsOf<T>::Real;
  static constexpr int parts = PartsOf<T>::count;
  static constexpr int reals = bytes / sizeof(Real);
  static constexpr int size = reals / parts;
  using Vector = typename VectorOf<Real, bytes>::Type;

  static const Real* parts_of(const T* value) { return reinterpret_cast<const Real*>(value); }
  static Real* parts_of(T* value) { return reinterpret_cast<Real*>(value); }
  static Vector load(const T* from) {
    Vector vector;
    __builtin_memcpy(&vector, parts_of(from), bytes);
    return vector;
  }
  static void store(T* to, Vector vector) { __builtin_memcpy(parts_of(to), &vector, bytes); }
  static Vector all(Real value) { return value - Vector{}; }

  template <class Lane>
  static Vector made_of(const Lane& lane) {
    return [&]<int... k>(std::integer_sequence<int, k...>) { return Vector{lane(k)...}; }
    (std::make_integer_sequence<int, reals>());
  }

  /// The first `count` values of a, and the others of b.
  static Vector spliced(Vector a, int count, Vector b) {
    const Vector position = made_of([](int k) { return static_cast<Real>(k >> (parts - 1)); });
    return position < all(static_cast<Real>(count)) ? a : b;
  }
  /// It reads the whole vector.
  static Vector load_first(const T* from, int count) { return spliced(load(from), count, Vector{}); }

  /// a b + c, rounded once.
  static Vector fused(Vector a, Vector b, Vector c) {
#ifdef __AVX512F__
    if constexpr (bytes == 64 && sizeof(Real) == 8) return _mm512_fmadd_pd(a, b, c);
    if constexpr (bytes == 64 && sizeof(Real) == 4) return _mm512_fmadd_ps(a, b, c);
#endif
#ifdef __FMA__
    if constexpr (bytes == 32 && sizeof(Real) == 8) return _mm256_fmadd_pd(a, b, c);
    if constexpr (bytes == 32 && sizeof(Real) == 4) return _mm256_fmadd_ps(a, b, c);
#endif
    for (int k = 0; k < reals; ++k) c[k] = fused(a[k], b[k], c[k]);
    return c;
  }

  static Real fused(Real a, Real b, Real c) {
    if constexpr (sizeof(Real) == 8) {
      return __builtin_fma(a, b, c);
    } else {
      return __builtin_fmaf(a, b, c);
    }
  }

  /// Each real part changes places with its imaginary part.
  static Vector swapped(Vector vector) {
    return [&]<int... k>(std::integer_sequence<int, k...>) {
      return __builtin_shufflevector(vector, vector, (k ^ 1)...);
    }
    (std::make_integer_sequence<int, reals>());
  }

  static Vector times_i(Vector vector) {
    return swapped(vector) * made_of([](int k) { return static_cast<Real>(k % 2 == 0 ? -1 : 1); });
  }

  /// One number in every lane.
  struct Factor {
    Vector real, imaginary;
  };
  static Factor factor(const T* value) { return {all(parts_of(value)[0]), all(parts_of(value)[parts - 1])}; }

  /// c + a b.
  static Vector plus_product(Vector c, Vector a, const Factor& b) {
    c = fused(a, b.real, c);
    if constexpr (parts == 2) c = fused(times_i(a), b.imaginary, c);
    return c;
  }
  static Vector minus_product(Vector c, Vector a, const Factor& b) { return plus_product(c, -a, b); }

  /// The same on single numbers, with the same rounding.
  static void subtract_product(T* c, const T* a, const T* b) {
    Real* const sum = parts_of(c);
    for (int k = 0; k < parts; ++k) sum[k] = fused(-parts_of(a)[k], parts_of(b)[0], sum[k]);
    if constexpr (parts == 2) {
      sum[0] = fused(parts_of(a)[1], parts_of(b)[1], sum[0]);
      sum[1] = fused(-parts_of(a)[0], parts_of(b)[1], sum[1]);
    }
  }
};

constexpr int smaller(int a, int b) { return a < b ? a : b; }
constexpr int larger(int a, int b) { return a < b ? b : a; }

/// The register tile that all products are made of: up to 3 vectors of each of 4 real or 2 complex columns.
template <class T>
struct Tile : Lanes<T> {
  using Base = Lanes<T>;
  using Base::parts, Base::size;
  using typename Base::Vector;
  static constexpr int columns = 4 / parts;
  static constexpr int rows = 3 * size;

  /// c[j] ← c[j] − Σₜ a[t * step] b(t, j), where b gives a pointer. A column with no pointer is left out.
  template <int vectors, class B>
  [[gnu::always_inline]] static void subtract_of(int depth, const T* a, std::ptrdiff_t step, const B& b,
                                                 bool conjugate, T* const* c) {
    Vector sum[4][vectors] = {};
#pragma GCC unroll 2
    for (int t = 0; t < depth; ++t, a += step) {
      Vector column[vectors];
#pragma GCC unroll 3
      for (int v = 0; v < vectors; ++v) column[v] = Base::load(a + v * size);
#pragma GCC unroll 4
      for (int r = 0; r < 4; ++r) {
        const Vector factor = Base::all(Base::parts_of(b(t, r / parts))[r % parts]);
#pragma GCC unroll 3
        for (int v = 0; v < vectors; ++v) sum[r][v] = Base::fused(column[v], factor, sum[r][v]);
      }
    }
#pragma GCC unroll 4
    for (int j = 0; j < columns; ++j) {
      if (!c[j]) continue;
#pragma GCC unroll 3
      for (int v = 0; v < vectors; ++v) {
        Vector product = sum[j * parts][v];
        if constexpr (parts == 2)
          product += Base::times_i(conjugate ? -sum[2 * j + 1][v] : sum[2 * j + 1][v]);
        Base::store(c[j] + v * size, Base::load(c[j] + v * size) - product);
      }
    }
  }

  /// For that many rows, which are whole vectors, or for `rows` of them.
  template <class B>
  [[gnu::always_inline]] static void subtract(int height, int depth, const T* a, std::ptrdiff_t step,
                                              const B& b, bool conjugate, T* const* c) {
    if (height >= rows) return subtract_of<3>(depth, a, step, b, conjugate, c);
    if (height == 2 * size) return subtract_of<2>(depth, a, step, b, conjugate, c);
    subtract_of<1>(depth, a, step, b, conjugate, c);
  }

  /// c ← c − a b, for whole vectors.
  static void subtract_multiple(T* c, const T* a, const T* b, int length) {
    const auto factor = Base::factor(b);
    for (int i = 0; i < length; i += size)
      Base::store(c + i, Base::minus_product(Base::load(c + i), Base::load(a + i), factor));
  }
};

}  // namespace
}  // namespace spargo::detail
