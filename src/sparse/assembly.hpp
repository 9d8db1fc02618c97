#pragma once

#include "sparse/structure.hpp"

namespace spargo::detail {

/// What stands behind a Pattern: a structure, and how the caller's entries map onto it.
struct Assembly {
  StructurePtr structure;
  offset_t given = 0;
  /// The caller's positions, in sorted order. Null where the caller's order is that already.
  Buffer<offset_t> order = {};
  /// Where each entry's repeats start in that order. Null where nothing repeats.
  Buffer<offset_t> repeats = {};
};

/// Throws for a shape that one device cannot hold.
void check_shape(offset_t rows, offset_t cols);

/// Whether every index is from 0 up to, but not including, the limit.
bool all_below(const Buffer<index_t>& index, offset_t limit);
bool never_fall(const Buffer<offset_t>& offsets);

/// These sort and merge entries that have passed those checks.
Assembly assemble_coo(offset_t rows, offset_t cols, Buffer<index_t> row, Buffer<index_t> column);
Assembly assemble_csr(offset_t cols, const Buffer<offset_t>& row_start, const Buffer<index_t>& column);

/// The structure's values from the caller's. May be `given` itself, which must start its memory.
Array assembled_values(const Assembly& assembly, const Array& given);

}  // namespace spargo::detail
