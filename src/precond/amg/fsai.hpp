#pragma once

// The factorised sparse approximate inverse Gᴴ D⁻¹ G of a definite matrix (Kolotilina and Yeremin, 1993). As
// a smoother it removes the errors of small energy that a few rows share, which a diagonal cannot.

#include "ranks/overlap.hpp"

namespace spargo::detail {

struct FsaiFactors {
  SparseOperatorPtr factor;  ///< G, which has a unit diagonal.
  Array inverse_diagonal;    ///< Of G A Gᴴ. It is 0 for a row of zeros.
};

/// Each row of G has its own column, and its strongest few neighbours among those with a larger diagonal
/// entry, on any rank. The calls are collective.
class FsaiPattern {
 public:
  explicit FsaiPattern(const SparseOperator& matrix);

  offset_t entries() const { return across_ ? across_->entries : structure_->entries(); }
  /// For a matrix on the structure of the first. G gets that type.
  FsaiFactors factors(const SparseOperator& matrix, Type type) const;

 private:
  MatrixPtr with_ghost_rows(const SparseOperator& matrix) const;

  std::optional<Overlap> overlap_;
  StructurePtr structure_;  ///< With the ghost rows.
  SplitStructurePtr across_;
  offset_t first_own_entry_ = 0, own_entries_ = 0;
};

}  // namespace spargo::detail
