#pragma once

// For the host's loops on a panel, which keep a row's columns in SIMD lanes.

#include "expression/leaf.hpp"
#include "kernels/dialect.hpp"

namespace spargo::detail {

/// Calls work<columns>(), for more than one.
template <class Work>
auto with_panel_columns(int columns, const Work& work) {
  static_assert(most_host_columns == 8);
  assert(columns == 2 || columns == 4 || columns == 8);
  if (columns == 8) return work.template operator()<8>();
  return columns == 4 ? work.template operator()<4>() : work.template operator()<2>();
}

/// The same for a panel or a vector.
template <class Work>
auto with_columns(int columns, const Work& work) {
  return columns == 1 ? work.template operator()<1>() : with_panel_columns(columns, work);
}

/// A sum for each column.
template <class V, int columns>
struct PanelRow {
  V of[columns] = {};

  template <class Body>
  static void for_each_column(const Body& body) {
    if constexpr (columns == 1) {
      body(0);
    } else {
#pragma omp simd
      for (int c = 0; c < columns; ++c) body(c);
    }
  }

  void load(const V* row) {
    for_each_column([&](int c) { of[c] = row[c]; });
  }
  void store(V* row) const {
    for_each_column([&](int c) { row[c] = of[c]; });
  }
  void set_product(V entry, const V* row) {
    for_each_column([&](int c) { of[c] = dialect::mul(entry, row[c]); });
  }
  void add_product(V entry, const V* row) {
    for_each_column([&](int c) { of[c] = dialect::mul_add(entry, row[c], of[c]); });
  }
  void divide_by(V divisor) {
    for_each_column([&](int c) { of[c] = dialect::divide(of[c], divisor); });
  }
  friend PanelRow operator+(PanelRow a, const PanelRow& b) {
    for_each_column([&](int c) { a.of[c] = dialect::add(a.of[c], b.of[c]); });
    return a;
  }
};

}  // namespace spargo::detail
