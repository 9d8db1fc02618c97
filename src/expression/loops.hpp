#pragma once

// The precompiled SIMD loops from which the host builds a pass. Each works on one tile.

#include "expression/term.hpp"

namespace spargo::detail {

/// result[i] = f(a[i], b[i], c[i]). The result may be one of the operands.
using Loop = void (*)(int count, void* result, const void* a, const void* b, const void* c);

/// `type` is that of the operands.
Loop operation_loop(Op op, Type type);
/// a + b * c or a − b * c, rounded as the two operations are.
Loop product_loop(Op add_or_sub, Type type);
/// Also a plain copy, where the types are the same.
Loop convert_loop(Type from, Type to);
/// result[i] = a[0].
Loop fill_loop(Type type);
/// Exchanges the result's entries with a's.
Loop swap_loop(Type type);
/// A copy whose result goes past the caches.
Loop streaming_loop(Type type);

/// result[i] = factors[0] * terms[0][i] + factors[1] * terms[1][i] + …, rounded as those operations are. It
/// reads all of them side by side, which keeps the memory busier than a loop for each would.
using CombinationLoop = void (*)(int count, void* result, const void* const* terms, const double* factors);

inline constexpr int most_terms = 3;
/// For float and double.
CombinationLoop combination_loop(Type type, int terms, bool past_caches);

/// Moves the entries from `first` on between a tile and an array that is not contiguous. In a pass with
/// several columns, both numbers count interleaved entries.
using MoveLoop = void (*)(const Array& array, offset_t first, int count, void* tile);

MoveLoop fetch_loop(const Array& array, int columns);
MoveLoop place_loop(const Array& array, int columns);

}  // namespace spargo::detail
