#include "expression/loops.hpp"

#include "device/cpu/simd.hpp"
#include "kernels/dialect.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

using dialect::is_complex_value, dialect::RealOf, dialect::with_type;

template <class V, int operands, class Function>
void map(int count, void* result, const void* a, const void* b, const void* c) {
  const V *x = static_cast<const V*>(a), *y = static_cast<const V*>(b), *z = static_cast<const V*>(c);
  const auto entry = [=](int i) {
    if constexpr (operands == 1) return Function{}(x[i]);
    if constexpr (operands == 2) return Function{}(x[i], y[i]);
    if constexpr (operands == 3) return Function{}(x[i], y[i], z[i]);
  };
  auto* out = static_cast<decltype(entry(0))*>(result);
#pragma omp simd
  for (int i = 0; i < count; ++i) out[i] = entry(i);
}

#define SPARGO_FUNCTION(name, operands, real) \
  struct name##_function {                    \
    template <class... V>                     \
    auto operator()(V... x) const {           \
      return dialect::name(x...);             \
    }                                         \
  };
SPARGO_OPERATIONS(SPARGO_FUNCTION)
#undef SPARGO_FUNCTION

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
    return dialect::make_value<To>(static_cast<R>(dialect::real_part(x)),
                                   static_cast<R>(dialect::imag_part(x)));
  }
};

template <class V>
void fill(int count, void* result, const void* a, const void*, const void*) {
  const V value = *static_cast<const V*>(a);
  for (int i = 0; i < count; ++i) static_cast<V*>(result)[i] = value;
}

template <class R>
void number(int count, void* result, const void* a, const void*, const void*) {
  for (int i = 0; i < count; ++i)
    static_cast<R*>(result)[i] = static_cast<R>(*static_cast<const offset_t*>(a) + i);
}

/// Sums term(0) … term(count - 1) over a fixed number of lanes, so the SIMD width never changes the bits.
/// Term i goes to sums[i % parts].
template <class R, int parts, class Term>
void add_in_lanes(int count, double* sums, const Term& term) {
  constexpr int lanes = 128 / sizeof(R);
  R lane[lanes] = {};
  int i = 0;
  for (; i + lanes <= count; i += lanes) {
#pragma omp simd
    for (int k = 0; k < lanes; ++k) lane[k] += term(i + k);
  }
  for (int k = 0; i + k < count; ++k) lane[k] += term(i + k);
  for (int width = lanes / 2; width >= parts; width /= 2)
    for (int k = 0; k < width; ++k) lane[k] += lane[k + width];
  for (int k = 0; k < parts; ++k) sums[k] = lane[k];
}

template <class V>
constexpr int parts_of = is_complex_value<V> ? 2 : 1;

template <class V>
void sum(int count, double* sums, const void* a, const void*) {
  const auto* x = static_cast<const RealOf<V>*>(a);
  add_in_lanes<RealOf<V>, parts_of<V>>(count * parts_of<V>, sums, [=](int i) { return x[i]; });
}

template <class R>
void dot(int count, double* sums, const void* a, const void* b) {
  const R *x = static_cast<const R*>(a), *y = static_cast<const R*>(b);
  add_in_lanes<R, 1>(count, sums, [=](int i) { return x[i] * y[i]; });
}

// Nearly every tile is in range as a whole, and needs no scaling.
template <class V>
void squares(int count, double* sums, const void* a, const void*) {
  using R = RealOf<V>;
  dot<R>(count * parts_of<V>, sums, a, a);
  R parts[3] = {static_cast<R>(sums[0]), 0, 0};
  if (!dialect::is_ordinary_square(parts[0])) {
    parts[0] = 0;
    for (int i = 0; i < count * parts_of<V>; ++i) dialect::add_square(parts, static_cast<const R*>(a)[i]);
  }
  std::copy_n(parts, 3, sums);
}

}  // namespace

Loop operation_loop(Op op, Type type) {
#define SPARGO_ROW(name, operands, real) vectorised<&map<V, operands, name##_function>>(),
  return with_type(type, [&]<class V>() {
    static const Loop loops[] = {SPARGO_OPERATIONS(SPARGO_ROW)};
    return loops[static_cast<int>(op)];
  });
#undef SPARGO_ROW
}

Loop product_loop(Op add_or_sub, Type type) {
  return with_type(type, [&]<class V>() -> Loop {
    return add_or_sub == Op::add ? vectorised<&map<V, 3, WithProduct<add_function>>>()
                                 : vectorised<&map<V, 3, WithProduct<sub_function>>>();
  });
}

Loop convert_loop(Type from, Type to) {
  return with_type(from, [&]<class From>() {
    return with_type(to, []<class To>() -> Loop { return vectorised<&map<From, 1, Convert<To>>>(); });
  });
}

Loop fill_loop(Type type) {
  return with_type(type, []<class V>() -> Loop { return vectorised<&fill<V>>(); });
}

Loop position_loop(Type type) { return is_double(type) ? number<double> : number<float>; }

SumLoop sum_loop(Reduction reduction, Type type) {
  return with_type(type, [&]<class V>() -> SumLoop {
    return reduction == Reduction::sum ? vectorised<&sum<V>>() : vectorised<&squares<V>>();
  });
}

SumLoop dot_loop(Type type) {
  return is_double(type) ? vectorised<&dot<double>>() : vectorised<&dot<float>>();
}

void finish_reduction(Reduction reduction, Type type, const double* sums, void* result) {
  with_type(type, [&]<class V>() {
    using R = RealOf<V>;
    R parts[3] = {};
    std::transform(sums, sums + (reduction == Reduction::norm2 ? 3 : parts_of<V>), parts,
                   [](double total) { return static_cast<R>(total); });
    if (reduction == Reduction::norm2) {
      *static_cast<R*>(result) = dialect::norm_from_sums(parts);
    } else {
      *static_cast<V*>(result) = dialect::make_value<V>(parts[0], parts[1]);
    }
  });
}

}  // namespace spargo::detail
