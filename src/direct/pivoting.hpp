#pragma once

// The choice of pivots in a front, and their elimination one at a time.

#include <spargo/factor_options.hpp>

#include "direct/front.hpp"

namespace spargo::detail {

enum class Pivot : std::uint8_t {
  single,
  first_of_two,  ///< Of a 2 × 2 block of D. Its off-diagonal entry lies where L has a zero.
  second_of_two,
  zero,       ///< Its row and column were at rounding level, and have been set to zero.
  perturbed,  ///< It was too small and could not be delayed, so it has been raised.
};

struct PivotRule {
  Factor kind;
  bool is_hermitian;  ///< L D Lᴴ, and not L D Lᵀ.
  double threshold;   ///< No entry of L may exceed its reciprocal. It does not apply to Cholesky.
  double zero_level;  ///< An entry of at most this size is taken for rounding error.
};

/// The inverse of a 2 × 2 pivot [a, b'; b, c], where b' is b or its conjugate, in the same form.
template <class T>
struct InverseOfBlock {
  T a, b, c, determinant_of_block;

  InverseOfBlock(T first, T below, T second, bool is_hermitian)
      : determinant_of_block(times(first, second) - times(below, conjugated_if(is_hermitian, below))) {
    const T factor = reciprocal_or_zero(determinant_of_block);
    a = times(second, factor);
    b = -times(below, factor);
    c = times(first, factor);
  }
};

/// Works on the fully summed rows and columns that are under `end`, as far as row and column `reach`. It
/// leaves the rest of the front to be updated later, but for swaps. It never changes a symmetric front's
/// upper triangle, and leaves the rows of U unscaled.
template <class T>
class Pivoting {
 public:
  /// Starts on a front. Its `eliminated` counts the pivots.
  void attach(Front<T>& front, const PivotRule& rule);

  /// Takes pivots that pass the threshold test within that reach, for as long as there are any.
  void take_stable_pivots(int end, int reach);
  /// With the whole front in reach: those that are left, where both row and column are at rounding level.
  void take_zero_pivots();
  /// With the whole front in reach: the next one, raised if it is tiny.
  void force_pivot();

  /// Of both rows and columns.
  void swap(int a, int b);
  std::span<const Pivot> pivots() const { return pivots_; }
  /// Where each fully summed row, or column, lay at the last `mark`.
  std::span<const int> origins(int side) const { return origins_[side]; }
  void mark(int first, int end);

 private:
  /// What lies off the diagonal in a candidate's column.
  struct Search {
    RealOf<T> largest = 0;
    RealOf<T> largest_candidate = 0;  ///< Among the fully summed rows, of which `partner` has it.
    int partner = -1;
  };

  T entry(int i, int j) const;
  Search search(int column, int end, int reach, int skipped) const;
  bool is_zero_line(int k, int side) const;
  bool try_cholesky(int end, int reach);
  bool try_symmetric(int candidate, int end, int reach);
  bool try_unsymmetric(int candidate, int end, int reach);
  bool is_stable_block(int first, int second, int end, int reach) const;
  void swap_symmetrically(int a, int b);
  void swap_lines(int a, int b, int side);
  void eliminate_single(int end, int reach);
  void eliminate_two(int end, int reach);
  void eliminate_zero();
  void update(int side, T* a, const T* b, int first, int end, int reach) const;

  Front<T>* front_ = nullptr;
  PivotRule rule_ = {};
  T* const* lower_ = nullptr;
  std::vector<Pivot> pivots_;
  std::array<std::vector<int>, 2> origins_;
  std::array<HostVector<T>, 4> lines_;  ///< Copies of the pivots' rows and columns.
};

}  // namespace spargo::detail
