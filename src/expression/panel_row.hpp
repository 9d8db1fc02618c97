#pragma once

// For the host's loops on a panel, which keep a row's columns in SIMD lanes.

#include "expression/leaf.hpp"
#include "kernels/dialect.hpp"

#include <algorithm>
#include <utility>

namespace spargo::detail {

/// Calls work<columns>(), for more than one.
template <class Work>
auto with_panel_columns(int columns, const Work& work) {
  static_assert(most_host_columns == 16);
  assert(columns == 2 || columns == 4 || columns == 8 || columns == 16);
  if (columns == 16) return work.template operator()<16>();
  if (columns == 8) return work.template operator()<8>();
  return columns == 4 ? work.template operator()<4>() : work.template operator()<2>();
}

/// The same for a panel or a vector.
template <class Work>
auto with_columns(int columns, const Work& work) {
  return columns == 1 ? work.template operator()<1>() : with_panel_columns(columns, work);
}

template <class V, int lanes>
struct SimdOf {
  using Register [[gnu::vector_size(lanes * sizeof(V))]] = V;
  using InMemory [[gnu::vector_size(lanes * sizeof(V)), gnu::aligned(sizeof(V)), gnu::may_alias]] = V;
};

template <class V>
struct SimdOf<V, 1> {
  using Register = V;
  using InMemory = V;
};

/// A sum for each column. Each is rounded as the dialect's functions would round it.
template <class V, int columns>
class PanelRow {
 public:
  PanelRow() {
    for_each_part([&](int p) { parts_[p] = Part{}; });
  }

  void load(const V* row) {
    for_each_part([&](int p) { parts_[p] = parts_in(row)[p]; });
  }
  void store(V* row) const {
    for_each_part([&](int p) { reinterpret_cast<PartInMemory*>(row)[p] = parts_[p]; });
  }
  void set_product(V entry, const V* row) {
    update_with(row, [entry](V, V factor) { return dialect::mul(entry, factor); });
  }
  void add_product(V entry, const V* row) {
    update_with(row, [entry](V sum, V factor) { return dialect::mul_add(entry, factor, sum); });
  }
  void divide_by(V divisor) {
    for_each_part([&](int p) {
      update(parts_[p], parts_[p], [divisor](V sum, V) { return dialect::divide(sum, divisor); });
    });
  }
  PanelRow& operator+=(const PanelRow& other) {
    for_each_part(
        [&](int p) { update(parts_[p], other.parts_[p], [](V a, V b) { return dialect::add(a, b); }); });
    return *this;
  }

 private:
  // The compiler leaves an array of numbers in memory between two loops, but keeps a vector type in a
  // register.
  static constexpr int lanes = dialect::is_complex_value<V> ? 1 : std::min<int>(columns, 32 / sizeof(V));
  using Part = typename SimdOf<V, lanes>::Register;
  using PartInMemory = typename SimdOf<V, lanes>::InMemory;

  static const PartInMemory* parts_in(const V* row) { return reinterpret_cast<const PartInMemory*>(row); }

  template <class Body>
  static void for_each_part(const Body& body) {
    [&]<int... p>(std::integer_sequence<int, p...>) { (body(p), ...); }
    (std::make_integer_sequence<int, columns / lanes>());
  }

  template <class Function>
  static void update(Part& own, const Part& other, const Function& function) {
    if constexpr (lanes == 1) {
      own = function(own, other);
    } else {
      [&]<int... k>(std::integer_sequence<int, k...>) { own = Part{function(own[k], other[k])...}; }
      (std::make_integer_sequence<int, lanes>());
    }
  }

  template <class Function>
  void update_with(const V* row, const Function& function) {
    for_each_part([&](int p) {
      const Part other = parts_in(row)[p];
      update(parts_[p], other, function);
    });
  }

  Part parts_[columns / lanes];
};

}  // namespace spargo::detail
