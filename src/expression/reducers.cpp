#include "expression/reducers.hpp"

#include "device/cpu/simd.hpp"
#include "expression/functions.hpp"
#include "expression/leaf.hpp"

namespace spargo::detail {
namespace {

using dialect::i64, dialect::is_complex_value, dialect::ranked_t, dialect::RealOf;

// What a reduction takes of its inputs' entry i.
struct Plain {
  template <class V>
  static V at(const V* a, const V*, int i) {
    return a[i];
  }
};

struct Magnitude {
  template <class V>
  static V at(const V* a, const V*, int i) {
    return dialect::magnitude(a[i]);
  }
};

struct Product {
  template <class V>
  static V at(const V* a, const V* b, int i) {
    return dialect::mul(a[i], b[i]);
  }
};

/// Merges the entries over a fixed number of lanes, so the SIMD width never changes the bits.
template <class Kind, class Take, class V>
V merge_in_lanes(int count, const V* a, const V* b) {
  constexpr int lanes = 128 / sizeof(V);
  V lane[lanes];
  std::fill_n(lane, lanes, Kind::start());
  int i = 0;
  for (; i + lanes <= count; i += lanes) {
#pragma omp simd
    for (int k = 0; k < lanes; ++k) lane[k] = Kind::merge(lane[k], Take::at(a, b, i + k));
  }
  for (int k = 0; i + k < count; ++k) lane[k] = Kind::merge(lane[k], Take::at(a, b, i + k));
  for (int width = lanes / 2; width >= 1; width /= 2)
    for (int k = 0; k < width; ++k) lane[k] = Kind::merge(lane[k], lane[k + width]);
  return lane[0];
}

/// The reductions whose state is one value.
template <Reduction reduction, class V, class Take>
struct Fold {
  using Value = V;
  using State = V;
  using Limits = std::numeric_limits<V>;

  static V start() {
    if constexpr (reduction == Reduction::min)
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    if constexpr (reduction == Reduction::max)
      return Limits::has_infinity ? -Limits::infinity() : Limits::min();
    return {};
  }
  static V merge(V a, V b) {
    if constexpr (reduction == Reduction::min) return dialect::minimum(a, b);
    if constexpr (reduction == Reduction::max) return dialect::maximum(a, b);
    return dialect::add(a, b);
  }
  static V of_tile(int count, offset_t, const V* a, const V* b) {
    return merge_in_lanes<Fold, Take>(count, a, b);
  }
  static V result(V total, offset_t length) {
    if (reduction != Reduction::mean) return total;
    return dialect::divide(total, dialect::make_value<V>(static_cast<RealOf<V>>(length), 0));
  }
};

template <class V>
struct Norm {
  using Value = V;
  using R = RealOf<V>;
  using State = std::array<R, 3>;

  static State merge(State a, State b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
  // Nearly every tile is in range as a whole, and needs no scaling.
  static State of_tile(int count, offset_t, const V* a, const V*) {
    const auto* parts = reinterpret_cast<const R*>(a);
    count *= is_complex_value<V> ? 2 : 1;
    const R squares = Fold<Reduction::sum, R, Product>::of_tile(count, 0, parts, parts);
    if (dialect::is_ordinary_square(squares)) return {squares, 0, 0};
    State sums = {};
    for (int i = 0; i < count; ++i) dialect::add_square(sums.data(), parts[i]);
    return sums;
  }
  static R result(State sums, offset_t) { return dialect::norm_from_sums(sums.data()); }
};

template <class V>
struct Argmax {
  using Value = V;
  using State = ranked_t;

  static State merge(State a, State b) { return dialect::higher_ranked(a, b); }
  static State of_tile(int count, offset_t first, const V* a, const V*) {
    constexpr int lanes = 16;
    i64 best[lanes], at[lanes] = {};
    std::fill_n(best, lanes, std::numeric_limits<i64>::min());
    int i = 0;
    for (; i + lanes <= count; i += lanes) {
#pragma omp simd
      for (int k = 0; k < lanes; ++k) {
        const i64 rank = dialect::rank(a[i + k]);
        at[k] = rank > best[k] ? i : at[k];
        best[k] = rank > best[k] ? rank : best[k];
      }
    }
    State found = {best[0], first + at[0]};
    for (int k = 1; k < lanes; ++k) found = merge(found, {best[k], first + at[k] + k});
    for (; i < count; ++i) found = merge(found, {dialect::rank(a[i]), first + i});
    return found;
  }
  static i64 result(State found, offset_t) { return found.at; }
};

template <class Kind>
void run_tile(int count, offset_t first, void* state, const void* a, const void* b) {
  using V = typename Kind::Value;
  *static_cast<typename Kind::State*>(state) =
      Kind::of_tile(count, first, static_cast<const V*>(a), static_cast<const V*>(b));
}

/// Leaves in `lane` the sums that merge_in_lanes would find down each column, of the values or of their
/// squares. The parts of a complex value are columns of their own.
template <class V, bool squares>
void add_up_columns(int rows, int columns, const V* values, RealOf<V>* lane) {
  using R = RealOf<V>;
  const int width = columns * (std::is_same_v<V, R> ? 1 : 2), count = rows * width;
  const int lanes = columns * 128 / static_cast<int>(sizeof(R));
  const auto* parts = reinterpret_cast<const R*>(values);
  std::fill_n(lane, lanes, R{});
  for (int first = 0; first < count; first += lanes) {
    const int length = std::min(lanes, count - first);
#pragma omp simd
    for (int k = 0; k < length; ++k)
      lane[k] += squares ? parts[first + k] * parts[first + k] : parts[first + k];
  }
  for (int half = lanes / 2; half >= width; half /= 2)
    for (int k = 0; k < half; ++k) lane[k] += lane[k + half];
}

template <class V>
void sum_panel_tile(int rows, int columns, void* state, offset_t pitch, const void* values) {
  V lane[most_host_columns * 128 / sizeof(V)];
  add_up_columns<V, false>(rows, columns, static_cast<const V*>(values), reinterpret_cast<RealOf<V>*>(lane));
  for (int c = 0; c < columns; ++c) static_cast<V*>(state)[c * pitch] = lane[c];
}

template <class V>
void norm_panel_tile(int rows, int columns, void* state, offset_t pitch, const void* values) {
  using R = RealOf<V>;
  constexpr int parts = std::is_same_v<V, R> ? 1 : 2;
  R lane[most_host_columns * 128 / sizeof(R)];
  add_up_columns<V, true>(rows, columns, static_cast<const V*>(values), lane);
  for (int c = 0; c < columns; ++c) {
    auto& sums = static_cast<typename Norm<V>::State*>(state)[c * pitch];
    sums = {parts == 1 ? lane[c] : lane[2 * c] + lane[2 * c + 1], 0, 0};
    if (dialect::is_ordinary_square(sums[0])) continue;
    V column[tile_size];
    for (int row = 0; row < rows; ++row) column[row] = static_cast<const V*>(values)[row * columns + c];
    sums = Norm<V>::of_tile(rows, 0, column, nullptr);
  }
}

template <class Kind, class State>
State merge_all(const State* states, offset_t count) {
  if (count > 16)
    return Kind::merge(merge_all<Kind>(states, count / 2),
                       merge_all<Kind>(states + count / 2, count - count / 2));
  State total = states[0];
  for (offset_t k = 1; k < count; ++k) total = Kind::merge(total, states[k]);
  return total;
}

template <class Kind>
void finish(const void* states, offset_t tiles, offset_t length, void* result) {
  auto value = Kind::result(merge_all<Kind>(static_cast<const typename Kind::State*>(states), tiles), length);
  *static_cast<decltype(value)*>(result) = value;
}

template <class Kind>
Reducer reducer(const Term& a, const Term* b = nullptr) {
  return {sizeof(typename Kind::State), vectorised<&run_tile<Kind>>(), finish<Kind>, {&a, b}};
}

Reducer panel_reducer(Reduction reduction, const Term& value) {
  assert(reduction == Reduction::sum || reduction == Reduction::norm2);
  return dialect::with_type(value->type, [&]<class V>() {
    const bool is_sum = reduction == Reduction::sum;
    Reducer made = is_sum ? reducer<Fold<Reduction::sum, V, Plain>>(value) : reducer<Norm<V>>(value);
    made.panel_tile = is_sum ? vectorised<&sum_panel_tile<V>>() : vectorised<&norm_panel_tile<V>>();
    return made;
  });
}

}  // namespace

Reducer reducer_for(Reduction reduction, const Term& value) {
  if (value->columns > 1) return panel_reducer(reduction, value);
  const Term &a = value->operands[0], &b = value->operands[1];
  const auto is = [&](Op op) { return value->op == op && value->operand_type() == value->type; };
  return dialect::with_element_type(value->type, [&]<class V>() {
    if (reduction == Reduction::argmax) return reducer<Argmax<V>>(value);
    if constexpr (!std::is_integral_v<V>) {
      if (reduction == Reduction::norm2) return reducer<Norm<V>>(value);
      if (reduction == Reduction::mean) return reducer<Fold<Reduction::mean, V, Plain>>(value);
    }
    if constexpr (!is_complex_value<V>) {
      if (reduction == Reduction::min) return reducer<Fold<Reduction::min, V, Plain>>(value);
      if (reduction == Reduction::max)
        return is(Op::magnitude) ? reducer<Fold<Reduction::max, V, Magnitude>>(a)
                                 : reducer<Fold<Reduction::max, V, Plain>>(value);
      if (is(Op::magnitude)) return reducer<Fold<Reduction::sum, V, Magnitude>>(a);
      if (is(Op::mul) || is(Op::squared_magnitude))
        return reducer<Fold<Reduction::sum, V, Product>>(a, b ? &b : &a);
    }
    return reducer<Fold<Reduction::sum, V, Plain>>(value);
  });
}

}  // namespace spargo::detail
