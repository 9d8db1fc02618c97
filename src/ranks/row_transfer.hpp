#pragma once

#include "ranks/split_matrix.hpp"

namespace spargo::detail {

/// Sends the rows of each rank's own matrix to their places in a distributed one. Rows from several ranks
/// that meet there add up. It is planned once for a pattern, and its calls are collective.
class RowTransfer {
 public:
  struct Target {
    SplitPtr rows, cols;
    int block_size = 1;  ///< Above 1 it is stored in square blocks, with zeros where they are not full.
  };

  /// Row i goes to new_row[i], and column j to new_column[j]. No two of a rank go to one place, and those
  /// with a negative number are left out.
  RowTransfer(const StructurePtr& source, const List& new_row, const List& new_column, const Target& target);

  const SplitStructurePtr& structure() const { return structure_; }
  SplitMatrixPtr matrix(const Array& source_values) const {
    return matrix_of_sent(at_positions(source_values, taken_));
  }

  /// For a source that is all of that structure's strip. It then takes a matrix on that, and no values of a
  /// strip.
  void take_from(const SplitStructure& source);
  SplitMatrixPtr matrix(const SplitMatrix& source) const;

 private:
  SplitMatrixPtr matrix_of_sent(const Array& leaving) const;

  std::optional<Exchange> exchange_;
  Array taken_;                       ///< The source's positions, in the order in which they leave.
  Array own_sent_at_, halo_sent_at_;  ///< The reverse of that, after take_from.
  Array places_;  ///< For each value that arrives, its place among those of the own block and then the halo.
  bool has_repeats_ = false;
  SplitStructurePtr structure_;
};

}  // namespace spargo::detail
