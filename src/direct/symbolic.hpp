#pragma once

// The symbolic analysis of a multifrontal factorisation (Duff and Reid, 1983). It depends on the pattern
// alone, and is all flat arrays. A position is a place in the order of elimination.

#include "graph/fill_ordering.hpp"

namespace spargo::detail {

/// A factorisation has a lower triangle, and LU an upper one too. That is kept transposed, so that both have
/// the same shape, and one code serves them.
enum Side : int { lower_side, upper_side };

/// Lists of different lengths, end to end.
template <class T>
struct Lists {
  HostVector<offset_t> start = {0};
  HostVector<T> item = {};

  index_t size() const { return static_cast<index_t>(start.size() - 1); }
  std::span<const T> operator[](index_t k) const {
    return {item.data() + start[k], item.data() + start[k + 1]};
  }
  std::span<T> operator[](index_t k) { return {item.data() + start[k], item.data() + start[k + 1]}; }
};

/// For each group, its members in ascending order. A member of group -1 is in none.
Lists<index_t> members_of(std::span<const index_t> group_of, index_t groups);

/// The nonzeros of A on one side, by the position of the pivot whose column or row they lie in.
struct AssemblyMap {
  Lists<index_t> place;         ///< In the pivot's front.
  HostVector<offset_t> source;  ///< Among the values of A.
};

struct Symbolic {
  int sides = 1;
  Ordering ordering = Ordering::automatic;
  HostVector<index_t> row_at, column_at;  ///< Those of A at each position.

  // The fronts are in postorder. Front f eliminates the positions from first_pivot[f] up to first_pivot[f +
  // 1].
  HostVector<index_t> first_pivot, parent;
  Lists<index_t> children;
  /// The other positions of each front, ascending. They are those of its contribution block.
  Lists<index_t> rest;
  /// Beside each of those, its place in the parent's front.
  HostVector<index_t> place_in_parent;
  /// With symmetric factors only the upper one is filled, since that follows the rows of A.
  std::array<AssemblyMap, 2> entries;

  /// The fronts of each task, in postorder. A task is a connected part of the tree, or some whole trees.
  Lists<index_t> tasks;
  HostVector<index_t> task_of_front, parent_task;

  double factor_entries = 0;     ///< With the zeros that make fronts larger.
  double operations = 0;         ///< Additions and multiplications, of real or of complex numbers.
  double workspace_entries = 0;  ///< The most that fronts hold beyond the final factors, in postorder.
  index_t largest_front = 0;

  index_t rows() const { return static_cast<index_t>(row_at.size()); }
  index_t fronts() const { return static_cast<index_t>(parent.size()); }
  index_t pivots(index_t front) const { return first_pivot[front + 1] - first_pivot[front]; }
  index_t order(index_t front) const {
    return pivots(front) + static_cast<index_t>(rest.start[front + 1] - rest.start[front]);
  }
};

/// Of one triangle, with the diagonal.
inline double entries_of_front(double pivots, double order) { return pivots * (order - (pivots - 1) / 2); }
inline double operations_of_front(double pivots, double order) {
  return pivots * (order * (order - pivots) + pivots * pivots / 3);
}

/// What small supernodes are merged for: a CPU's vectors, or a device's tiles.
enum class FrontSize { vectors, tiles };

/// The tree of fronts and its costs alone, which is enough to predict time and memory.
Symbolic assembly_tree(const FillOrdering& ordering, std::span<const index_t> column_of_row, int sides,
                       FrontSize size = FrontSize::vectors);
/// Adds the fronts' positions, and where each entry goes. `is_symmetric` is of the pattern.
void map_fronts(Symbolic& symbolic, const GraphView& pattern, bool is_symmetric);

}  // namespace spargo::detail
