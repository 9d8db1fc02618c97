#pragma once

// The precompiled SIMD loops from which the host builds a pass. Each works on one tile.

#include "expression/pass.hpp"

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
/// result[i] = i + the offset_t at a.
Loop position_loop(Type type);

/// Gives a tile's sums, as many as sum_count says.
using SumLoop = void (*)(int count, double* sums, const void* a, const void* b);

SumLoop sum_loop(Reduction reduction, Type type);
/// The sum of a[i] * b[i], for a real type.
SumLoop dot_loop(Type type);

/// Stores the result of a reduction of `type` values, from the totals of its sums.
void finish_reduction(Reduction reduction, Type type, const double* sums, void* result);

}  // namespace spargo::detail
