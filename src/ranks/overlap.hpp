#pragma once

#include "ranks/row_fetch.hpp"

namespace spargo::detail {

/// The principal submatrix of a rank's rows and of those that are at most some layers of neighbours away. It
/// is planned once for a pattern, and its calls are collective.
class Overlap {
 public:
  /// The layers follow the entries of `connections`, which has the splits of `given`.
  Overlap(const SplitStructure& given, const SplitStructure& connections, int layers);

  const Numbering& rows() const { return rows_; }
  MatrixPtr matrix(const SplitMatrix& given) const;

 private:
  Numbering rows_;
  RowFetch fetch_;
  Array kept_;  ///< Of the fetched rows' entries, those in the columns of the submatrix.
  StructurePtr structure_;
};

}  // namespace spargo::detail
