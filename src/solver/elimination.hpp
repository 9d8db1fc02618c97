#pragma once

#include "solver/row_scales.hpp"

namespace spargo::detail {

/// The unknowns that their own rows fix, as boundary values do in identity rows or under a penalty, and those
/// that are in no equation. The methods and preconditioners work on the other, free unknowns. Every vector
/// keeps its length, since the reduced matrix has a row with only a diagonal entry for each of these.
class Elimination {
 public:
  /// Nothing where no unknown is fixed, or where all are.
  static std::optional<Elimination> of(const Stored& matrix, const RowSurvey& survey);

  const StoredPtr& reduced() const { return reduced_; }
  /// 1 or 0 for each row, in the matrix's real type.
  const Array& is_free() const { return is_free_; }
  /// Over the rows: those that are empty, with their columns.
  Term is_lone() const { return equal(is_free_, 0.0) * equal(pivots_, 0.0); }
  bool has_lone_rows() const { return has_lone_rows_; }
  /// False with penalty rows, whose small coupling is left to the outer refinement.
  bool is_exact() const { return is_exact_; }

  /// What must be added to x for the fixed rows of this residual to vanish.
  Term step_for(Mode mode, const Term& residual) const;

  /// Whether both fix the same unknowns. If so, this one takes over the other's reduced structure.
  bool shares_structure_with(const Elimination& old);

  /// An approximate inverse of the whole matrix, from one of the reduced matrix.
  OperatorPtr extended(OperatorPtr whole, OperatorPtr inverse_of_reduced) const;

 private:
  StoredPtr reduced_;
  Array is_free_;
  Array pivots_;  ///< The diagonal in the fixed rows, and 0 elsewhere.
  bool has_lone_rows_ = false, is_exact_ = true;
};

}  // namespace spargo::detail
