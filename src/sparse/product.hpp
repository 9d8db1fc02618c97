#pragma once

// A × B in two steps. Both add up each entry in the order of A's row, so every back end gives the same bits.

#include "kernels/lookahead.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

/// Throws OutOfMemory, before it allocates the result, unless that has room for values of `value_size` too.
StructurePtr product_structure(const Structure& a, const Structure& b, std::size_t value_size);
/// `product` is that of their structures.
MatrixPtr product_on(const StructurePtr& product, const Matrix& a, const Matrix& b);

inline MatrixPtr product_of(const Matrix& a, const Matrix& b) {
  return product_on(product_structure(*a.structure(), *b.structure(), size_of(a.type())), a, b);
}

/// Lists each row's columns, once `row_start` has become the rows' offsets.
using ListColumns = std::function<void(const Buffer<index_t>& column)>;

/// Adds the kernels that a device most often takes for products. The host has none like them.
void look_ahead_to_products(Lookahead& ahead, Type type);

// The steps for each kind of device. The first leaves each row's length in `row_start`.
ListColumns count_on_host(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start);
ListColumns count_on_device(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start);
void multiply_blocks_on_host(const Matrix& a, const Matrix& b, const Structure& product, const Array& values);
void multiply_blocks_on_device(const Matrix& a, const Matrix& b, const Structure& product,
                               const Array& values);
void multiply_on_host(const Matrix& a, const Matrix& b, const Structure& product, const Array& values);
void multiply_on_device(const Matrix& a, const Matrix& b, const Structure& product, const Array& values);

}  // namespace spargo::detail
