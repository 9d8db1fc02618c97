#pragma once

#include "ranks/split_structure.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

class SplitMatrix;
using SplitMatrixPtr = std::shared_ptr<const SplitMatrix>;

/// A rank's rows as one matrix, for work that has no use for the two blocks.
struct Strip {
  Numbering columns;
  MatrixPtr matrix;
};

/// A distributed structure with one set of values, which never change.
class SplitMatrix final : public SparseOperator, public std::enable_shared_from_this<SplitMatrix> {
 public:
  SplitMatrix(SplitStructurePtr structure, MatrixPtr own, const Array& halo_values);
  /// With the values of its strip, which start their memory.
  static SplitMatrixPtr of_values(const SplitStructurePtr& structure, const Array& values);
  /// From each rank's block on the diagonal. It is collective.
  static SplitMatrixPtr of_own_block(const SplitPtr& rows, const SplitPtr& cols, const MatrixPtr& block);
  static SplitMatrixPtr of_strip(const SplitPtr& rows, const Strip& strip);
  /// From a rank's rows with global columns, which it lets go as soon as it can.
  static SplitMatrixPtr of_rows(const SplitPtr& rows, const SplitPtr& cols, MatrixPtr matrix);

  const SplitStructurePtr& structure() const { return structure_; }
  const MatrixPtr& halo_block() const { return halo_; }
  Strip strip() const;
  Array strip_values() const { return woven(own_->values(), structure_->gaps, halo_->values()); }
  // These two are collective at first use.
  SplitMatrixPtr in_mode(Mode mode) const;
  /// The diagonal. Throws where it has a zero.
  const Array& divisors() const;

  const QueuePtr& queue() const override { return own_->queue(); }
  Type type() const override { return own_->type(); }
  offset_t rows() const override { return own_->rows(); }
  offset_t cols() const override { return own_->cols(); }
  Extent height() const override { return structure_->rows; }
  Extent width() const override { return structure_->columns.split(); }
  Term formula(Mode mode, const Term& x) const override;

  MatrixPtr own_block() const override { return own_; }
  Array outer_sums() const override;
  offset_t entries() const override { return structure_->entries; }
  int longest_row() const override;
  Array diagonal() const override;
  Array row_lengths() const override;
  RowMagnitudes row_magnitudes() const override;
  Match match_with(Mode mode) const override;
  offset_t last_unmatched_row(Mode mode) const override;
  void check_finite() const override;
  Array accurate_residual(Mode mode, const Array& b, const Array& x) const override;
  void pack() const override;
  OperatorPtr packed_alone() const override;
  SparseOperatorPtr transposed() const override { return in_mode(Mode::transposed); }
  SparseOperatorPtr mapped(const std::function<Term(const Term&)>& function) const override;
  SparseOperatorPtr decoupled(const Array& diagonal) const override;
  SparseOperatorPtr with_values_of(const SparseOperatorPtr& next) const override;

 private:
  /// The values of the transpose's halo.
  Array mirrored() const;
  /// Of this rank's rows, which count from its first.
  Matrix::Comparison compare_with(Mode mode, bool find_last) const;

  SplitStructurePtr structure_;
  MatrixPtr own_, halo_;
  OperatorPtr product_;
  Lazy<SplitMatrixPtr> transposed_, adjoint_;
  Lazy<Array> divisors_;
  Lazy<Match> transpose_match_, adjoint_match_;
};

/// Null for a matrix that is not distributed.
inline const SplitMatrix* as_split(const LinearOperator& matrix) {
  return dynamic_cast<const SplitMatrix*>(&matrix);
}

}  // namespace spargo::detail
