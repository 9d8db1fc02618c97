#pragma once

#include <spargo/pattern.hpp>

#include <spargo/sparse_matrix.hpp>

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// What stands behind a Pattern: a structure, and how the caller's entries map onto it.
struct Assembly {
  StructurePtr structure;
  offset_t given = 0;
  /// The caller's positions, in sorted order. Null where the caller's order is that already.
  Buffer<offset_t> order = {};
  /// Where each entry's repeats start in that order. Null where nothing repeats.
  Buffer<offset_t> repeats = {};
  /// For the matrices on it, where the caller has asked for that.
  std::shared_ptr<const RenumberedProducts> products = nullptr;
};

/// The matrix for values in the caller's order.
MatrixPtr assembled_matrix(const Assembly& assembly, const Array& given);
/// The same pattern, whose matrices multiply in a numbering that is fast for this one.
std::pair<Pattern, MatrixPtr> with_renumbered_products(const Pattern& pattern, const Matrix& matrix);

/// Throws for a shape that one device cannot hold.
void check_shape(offset_t rows, offset_t cols);

/// Whether every index is from 0 up to, but not including, the limit.
bool all_below(const Buffer<index_t>& index, offset_t limit);
bool never_fall(const Buffer<offset_t>& offsets);

/// The caller's row offsets on the device. Throws with the position of the first that is wrong.
Buffer<offset_t> checked_offsets(const QueuePtr& queue, const Indices& given, offset_t rows,
                                 offset_t entries);

/// These sort and merge entries that have passed those checks.
Assembly assemble_coo(offset_t rows, offset_t cols, Buffer<index_t> row, Buffer<index_t> column);
Assembly assemble_csr(offset_t cols, const Buffer<offset_t>& row_start, const Buffer<index_t>& column);

/// Throws unless there is a value for each entry that a pattern was given.
void check_value_count(offset_t entries, offset_t values);
/// The structure's values from the caller's, which are contiguous. May be `given` itself.
Array assembled_values(const Assembly& assembly, const Array& given);
/// The transpose of that step: each of the caller's entries gets the value of its place.
Array in_given_order(const Assembly& assembly, const Array& values);

/// With values that are in CSR order already, and start their memory.
template <Value T>
SparseMatrix<T> matrix_on(const Pattern& pattern, const Array& values) {
  return Access::make<SparseMatrix<T>>(
      pattern, std::make_shared<const Matrix>(Access::inner(pattern)->structure, values));
}

}  // namespace spargo::detail
