#pragma once

#include "direct/host_matrix.hpp"
#include "direct/pivoting.hpp"

#include <memory>

namespace spargo::detail {

/// L D U of a scaled and permuted matrix, with unit triangles, as the fronts of a multifrontal factorisation
/// left them. Its positions are those of the analysis but for swaps and delays. With one side, U is Lᵀ or Lᴴ.
template <class T>
struct FrontalFactors {
  /// L, or Uᵀ.
  struct Triangle {
    /// For the pivot at position p, which is the j-th of its front, column[p][i] is the entry in the front's
    /// row i, for i > j.
    HostVector<T*> column;
    /// For each front, the places in a solve's vector of its rows after the pivots. A place under the number
    /// of rows is a position of the same task, and any other is one of the task's slots.
    HostVector<const index_t*> rest;
    /// For each slot, its position, and its place for the parent task.
    HostVector<index_t> position_of_slot, place_of_slot;
    HostVector<index_t> index_at;  ///< The row of A at each position, or the column.
  };

  std::shared_ptr<const Symbolic> symbolic;
  Factor kind = Factor::lu;
  bool is_hermitian = false;

  HostVector<index_t> first_pivot, order;  ///< Of each front.
  /// A task has a slot for each row of its last contribution block, so that it writes only to its own places.
  HostVector<index_t> first_slot;
  std::array<Triangle, 2> triangles;
  HostVector<Pivot> pivot;
  /// D and D⁻¹. The entry below the diagonal counts only where a 2 × 2 block begins.
  HostVector<T> diagonal, below_diagonal, inverse_diagonal, inverse_below_diagonal;

  offset_t entries = 0, delays = 0;
  index_t largest_front = 0;
  bool has_forced_pivots = false;
  std::vector<Arena> memory;

  int sides() const { return symbolic->sides; }
  index_t rows() const { return symbolic->rows(); }
  index_t pivots(index_t front) const { return first_pivot[front + 1] - first_pivot[front]; }
  const Triangle& triangle(int side) const { return triangles[std::min(side, sides() - 1)]; }
  index_t position_of(int side, index_t place) const {
    return place < rows() ? place : triangle(side).position_of_slot[place - rows()];
  }
};

/// How carefully to pivot.
struct PivotPolicy {
  double threshold;
  /// Whether a front may pass on any number of pivots. If not, it forces those past its allowance, and the
  /// factors stay near their predicted size.
  bool delays_freely;
  /// The size up to which a pivot counts as zero, from the rows in its subtree.
  std::function<double(double rows)> zero_level;
};

/// Cholesky has met a pivot that is not positive, in that row of A.
struct NotPositiveDefinite {
  index_t row;
};

/// Is told the share of the operations that are done, now and then, on the calling thread. It may throw.
using FactorProgress = std::function<void(double share)>;

/// The values are those of the matrix that was analysed, in its CSR order, and are already scaled.
template <class T>
FrontalFactors<T> factor_multifrontal(const std::shared_ptr<const Symbolic>& symbolic,
                                      std::span<const T> values, Factor kind, bool is_hermitian,
                                      const PivotPolicy& policy, const FactorProgress& progress);

/// Turns what the fronts have recorded by their labels into the above.
template <class T>
void renumber_by_position(FrontalFactors<T>& factors, std::array<HostVector<index_t*>, 2>& labels,
                          TaskTeam& team);

}  // namespace spargo::detail
