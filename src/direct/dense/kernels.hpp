#pragma once

// The dense loops of the direct solver, for each instruction set. Every sum has the same shape in all of
// them, and every product is fused, so they give the same bits.
//
// A matrix is an array of column pointers, such that columns[j][i] is entry (i, j). In a front, column j
// holds whole vectors, from the one with row j on; so a loop may change entries above the diagonal, and
// nothing depends on those. A strip is the packed copy of `strip_rows` rows of some columns, column by
// column.

#include <complex>
#include <cstddef>

namespace spargo::detail {

/// Column j of a result is `own` times column j of the source, plus `other` times its column `partner`.
template <class T>
struct Combination {
  T own, other;
  int partner;
};

/// Rows first_row up to end_row of columns first_column up to end_column.
struct Region {
  int first_row, end_row, first_column, end_column;
};

template <class T>
struct DenseKernels {
  int vector_rows, strip_rows;

  /// The strip starts at row `top`. Only the rows from first_row up to end_row, which ends a vector, are
  /// copied. In the strip the others are zero.
  void (*pack)(T* const* columns, int depth, int top, int first_row, int end_row, T* strip);
  void (*unpack)(const T* strip, int depth, int top, int first_row, int end_row, T* const* columns);
  /// X ← X L⁻ᵀ for a strip X, where L is unit lower triangular, with entry (j, t) at lower[t * lead + j].
  /// Each of its columns can be read to a multiple of 4 rows.
  void (*solve_strip)(T* strip, int depth, const T* lower, int lead);
  /// Gives the largest magnitude of a real or an imaginary part of the result.
  double (*combine)(const T* strip, int depth, const Combination<T>* combinations, T* result);
  /// C ← C − A Bᵀ, or A Bᴴ, in the lower triangle of a front. A and B are strips of that depth, and those for
  /// row 0 would lie at `a` and `b`. The region's rows start with a strip, and end with a vector.
  void (*update)(const T* a, const T* b, int depth, bool conjugate, T* const* c, Region region);
  /// The same for C ← C − a bᵀ, from the diagonal down. `a` has zeros from the last row to its vector's end.
  void (*update_rank_one)(const T* a, const T* b, T* const* c, Region region);

  // X is row-major, with `lead` entries from one row to the next. Its width is 1, with a lead of 1, or whole
  // vectors. These read the region's entries of L that lie below the diagonal, and up to 32 bytes past a
  // column's end. A region starts at the diagonal, or lies wholly below it.

  /// X(i) ← X(i) − L(i, j) X(j), with j rising.
  void (*forward)(const T* const* lower, Region region, T* x, std::ptrdiff_t lead, int width);
  /// X(j) ← X(j) − L(i, j) X(i), with j falling.
  void (*backward)(const T* const* lower, Region region, T* x, std::ptrdiff_t lead, int width);
};

namespace baseline {
template <class T>
DenseKernels<T> dense_kernels();
}
namespace avx2 {
template <class T>
DenseKernels<T> dense_kernels();
}
namespace avx512 {
template <class T>
DenseKernels<T> dense_kernels();
}

/// Those for this processor.
template <class T>
const DenseKernels<T>& dense_kernels();

}  // namespace spargo::detail
