#pragma once

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// What a use of an operator costs, from counts alone.
struct Work {
  double bytes = 0, passes = 0;

  /// A pass with a sparse product, and a few vectors.
  static Work of_product(Type type, offset_t rows, offset_t entries) {
    const auto size = static_cast<double>(size_of(type));
    return {(size + 2) * static_cast<double>(entries) + 4 * size * static_cast<double>(rows), 1};
  }
  static Work of_product(const SparseOperator& matrix) {
    return of_product(matrix.type(), matrix.height().total(), matrix.entries());
  }

  friend Work operator+(const Work& a, const Work& b) { return {a.bytes + b.bytes, a.passes + b.passes}; }
  friend Work operator*(double times, const Work& work) { return {times * work.bytes, times * work.passes}; }
  Work& operator+=(const Work& other) { return *this = *this + other; }
};

}  // namespace spargo::detail
