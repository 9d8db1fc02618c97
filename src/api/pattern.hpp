#pragma once

// The public Pattern has no value type, so these only add its calls on Arrays.

#include <spargo/pattern.hpp>

#include "api/operator.hpp"

#include <tuple>

namespace spargo::api {

/// `format` is "csr", "csc" or "coo". The arrays hold 32- or 64-bit signed integers: the offsets and the
/// indices, or the rows and the columns.
Pattern make_pattern(const Device& device, std::string_view format, std::int64_t rows, std::int64_t cols,
                     const Array& first, const Array& second);

/// Whether the entries were given sorted, and with no repeats.
bool is_in_csr_order(const Pattern& pattern);

// The rest are in the order in which the entries were given.

/// The row and the column of each entry.
std::vector<Array> positions_of(const Pattern& pattern);
Operator matrix_on(const Pattern& pattern, const Array& values);
/// As SparseMatrix::renumber_inside, for a matrix on that pattern.
std::tuple<Pattern, Operator> renumbered_inside(const Pattern& pattern, const Operator& matrix);
/// −λᵢ conj(xⱼ) for each entry, summed over the columns of λ and x.
void gradient_for_values(const Pattern& pattern, const Array& lambda, const Array& x, const Array& result);
/// From A's selected inverse, the derivative of log det A for each entry of A's pattern.
void slopes_of_log_determinant(const Pattern& pattern, const Operator& inverse, const Array& result);

}  // namespace spargo::api
