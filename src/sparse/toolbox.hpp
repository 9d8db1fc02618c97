#pragma once

// New matrices from old ones, on the first operand's queue.

#include <spargo/indices.hpp>

#include "sparse/matrix.hpp"

namespace spargo::detail {

bool stores_diagonal(const Structure& structure);
/// A bound from below for the entries of A × B: each row has at least those of the longest row of B that it
/// meets.
offset_t least_product_entries(const Structure& a, const Structure& b);

/// The entries whose column less their row is from `lowest` to `highest`.
MatrixPtr band_of(const Matrix& matrix, offset_t lowest, offset_t highest);
/// The entries for which `keep`, a formula over all of them, is not zero.
MatrixPtr entries_where(const Matrix& matrix, const Term& keep);
MatrixPtr diagonal_matrix(const Array& diagonal);
/// The matrix itself where it stores its whole diagonal, and otherwise with that number added to the
/// diagonal.
MatrixPtr with_diagonal(const MatrixPtr& matrix, double added);
/// For each row, the sum of its part of `entries`, a formula over all nonzeros.
Array row_sums(const StructurePtr& structure, const Term& entries, Mode mode = Mode::plain);
/// Either may be null.
MatrixPtr scaled(const Matrix& matrix, const Array* row_factors, const Array* column_factors);
MatrixPtr permuted(const Matrix& matrix, const Indices& row_order, const Indices& column_order);
MatrixPtr permuted(const Matrix& matrix, const Buffer<index_t>& row_order,
                   const Buffer<index_t>& column_order);
MatrixPtr sum_of(std::complex<double> alpha, const Matrix& a, std::complex<double> beta, const Matrix& b);

MatrixPtr from_dense(const Block& dense);
Block to_dense(const Matrix& matrix, Order order);

}  // namespace spargo::detail
