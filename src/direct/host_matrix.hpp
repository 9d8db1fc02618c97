#pragma once

#include "device/host_vector.hpp"
#include "direct/scalar.hpp"
#include "graph/graph.hpp"

namespace spargo::detail {

/// A square CSR matrix on the host. It owns nothing.
template <class T>
struct HostMatrix {
  GraphView pattern;
  const T* values;

  index_t rows() const { return pattern.vertices(); }
};

/// What is factored is diag(row) A diag(column). These are powers of two, which scale without rounding.
struct Scales {
  HostVector<double> row, column;
};

/// Columns on the host, each contiguous.
template <class T>
struct ColumnSpan {
  T* data;
  offset_t rows, count, lead = rows;

  T* operator[](offset_t j) const { return data + j * lead; }
  ColumnSpan part(offset_t first, offset_t size) const { return {data + first * lead, rows, size, lead}; }
  operator ColumnSpan<const T>() const { return {data, rows, count, lead}; }
};

}  // namespace spargo::detail
