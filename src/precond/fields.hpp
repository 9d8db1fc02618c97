#pragma once

// The two fields of a saddle point: the unknowns, and the multipliers of their constraints.

#include "precond/preconditioner.hpp"
#include "ranks/row_transfer.hpp"

#include <array>

namespace spargo::detail {

/// 1 for each row of the second field, and otherwise 0, as 32-bit integers. That field has the rows whose
/// diagonal is zero. With `fields` in the options, it has the highest label that such a row has, or else the
/// highest of all. Throws where the labels do not fit the matrix. `numbering` is the matrix's, or null.
Array second_field(const SparseOperator& matrix, const Options& options, const Renumbering* numbering);

/// Whether the options give fields, or the rows with a zero on the diagonal make a block of zeros, and
/// have three entries or more in the mean.
bool is_saddle_point(const SparseOperator& matrix, const Options& options);

class FieldSplit {
 public:
  explicit FieldSplit(const Array& is_second);

  /// The rows of the matrix that the field has, ascending.
  const Buffer<index_t>& rows(int field) const { return rows_[field]; }
  const Extent& extent(int field) const { return extents_[field]; }
  /// For each of a distributed matrix's own rows, its global number within the field, or -1.
  List places(int field) const;
  /// For a matrix on one structure, whose blocks' structures it keeps.
  SparseOperatorPtr block(const SparseOperator& matrix, int row_field, int column_field) const;
  /// The diagonal of A₁₀ diag(A₀₀)⁻¹ A₀₁, for a matrix that is not distributed.
  Array diagonal_of_product(const Matrix& matrix) const;

 private:
  MatrixPtr local_block(const Matrix& matrix, int row_field, int column_field) const;

  std::array<Extent, 2> extents_ = {0, 0};
  std::array<Buffer<index_t>, 2> rows_;
  Buffer<index_t> number_;  ///< For each row, twice its place within its field, plus the field.
  index_t boundary_ = -1;   ///< Where the second field follows the first: its first row.
  Lazy<StructurePtr> structures_[2][2];
  Lazy<RowTransfer> transfers_[2][2];
};

/// PreconditionerKind::renumber. Each field's rows stand together, and so do those of a node of the first.
RenumberingPtr renumber_by_fields(const MatrixPtr& matrix, const Options& options);

}  // namespace spargo::detail
