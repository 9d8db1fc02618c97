#pragma once

#include "ranks/split_matrix.hpp"

namespace spargo::detail {

/// A rank's rows of a matrix, between copies of some rows of other ranks. It is planned once for a pattern.
/// With blocks, the route and the numberings count nodes.
class RowFetch {
 public:
  /// It is collective. The route brings the entries of a vector that `rows` has from others, and `own` has
  /// this rank's rows, by `own_columns`.
  RowFetch(const Numbering& rows, const Route& route, const Numbering& own_columns, const Structure& own);

  const Numbering& columns() const { return *columns_; }
  const StructurePtr& structure() const { return structure_; }
  MatrixPtr matrix(const Array& own_values) const;

 private:
  std::optional<Numbering> columns_;
  StructurePtr structure_;
  std::optional<Route> values_;
  offset_t leading_values_ = 0;
};

/// The same positions, entry by entry.
StructurePtr without_blocks(const StructurePtr& structure);

}  // namespace spargo::detail
