#pragma once

// Blocks of consecutive rows, which the options give by one size or by their offsets.

#include "core/option.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

Option offsets_option(RowOffsets& offsets, offset_t largest_block);

/// Throws where the options of that name have both.
void check_size_or_offsets(std::string_view name, const std::optional<std::int64_t>& size,
                           const RowOffsets& offsets);

/// For blocks that are solved side by side: a 64th of the rows, and at least 256.
offset_t default_subdomain_size(offset_t rows);

/// The first row of each block, and then the number of rows, on the matrix's queue. They are the caller's
/// offsets, after a check, or where there are none those of blocks of that size.
Buffer<offset_t> block_bounds(const Matrix& matrix, const RowOffsets& offsets, offset_t size);

}  // namespace spargo::detail
