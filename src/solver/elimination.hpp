#pragma once

#include "solver/row_scales.hpp"

namespace spargo::detail {

/// The unknowns that their own rows fix, as boundary values do in identity rows or under a penalty, and those
/// that are in no equation. The methods and preconditioners work on the other, free unknowns. Every vector
/// keeps its length, since the reduced matrix has a row with only a diagonal entry for each of these.
class Elimination {
 public:
  /// Nothing where no unknown is fixed, or where all are.
  static std::optional<Elimination> of(const SparseOperator& matrix, const RowSurvey& survey);

  const SparseOperatorPtr& reduced() const { return reduced_; }
  /// 1 or 0 for each row, in the matrix's real type.
  const Array& is_free() const { return is_free_; }
  /// Over the rows: those that are empty, with their columns.
  Term is_isolated() const { return both(is_zero(is_free_), is_zero(pivots_)); }
  bool has_isolated_rows() const { return has_isolated_rows_; }
  /// False with penalty rows, whose small coupling is left to the outer refinement.
  bool is_exact() const { return is_exact_; }

  /// What must be added to x for the fixed rows of this residual to vanish.
  Term step_for(Mode mode, const Term& residual) const;

  /// Takes over the other's reduced structure if both fix the same unknowns, and gives whether they do.
  bool adopt_structure_of(const Elimination& old);

  /// An approximate inverse of the whole matrix, from one of the reduced matrix.
  OperatorPtr extended(OperatorPtr whole, OperatorPtr inverse_of_reduced) const;

 private:
  /// Frees the rows that seem to fix their unknown, but cannot be left out.
  void keep_rows_that_matter(const SparseOperator& matrix, const RowMagnitudes& rows, const Array& diagonal);

  SparseOperatorPtr reduced_;
  Array is_free_;
  Array pivots_;  ///< The diagonal in the fixed rows, and 0 elsewhere.
  bool has_isolated_rows_ = false, is_exact_ = true;
};

}  // namespace spargo::detail
