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
  SplitMatrixPtr matrix(const Array& source_values) const;

 private:
  std::optional<Route> route_;
  Array places_;  ///< In the strip, for each value that arrives.
  bool has_repeats_ = false;
  SplitStructurePtr structure_;
};

}  // namespace spargo::detail
