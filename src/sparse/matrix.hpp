#pragma once

#include "sparse/layout.hpp"
#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

class RenumberedProducts;

/// A structure with one set of values, which never change: new values make a new Matrix.
class Matrix final : public SparseOperator, public Leaf, public std::enable_shared_from_this<Matrix> {
 public:
  /// The values are in CSR order on the structure's queue, and start their memory.
  /// `products` is null, or is how it multiplies a vector.
  Matrix(StructurePtr structure, Array values, std::shared_ptr<const RenumberedProducts> products = nullptr)
      : structure_(std::move(structure)), values_(std::move(values)), products_(std::move(products)) {}

  const QueuePtr& queue() const override { return structure_->queue(); }
  Type type() const override { return values_.type; }
  offset_t rows() const override { return structure_->rows(); }
  offset_t cols() const override { return structure_->cols(); }
  const StructurePtr& structure() const { return structure_; }
  const Array& values() const { return values_; }

  Term formula(Mode mode, const Term& x) const override;
  BoundLeaf bind(const LeafSite& site) const override { return packed().bind(site); }
  int parameter_bytes() const override { return packed().parameter_bytes(); }

  void apply_many(Mode mode, const Block& x, const Block& y) const override;
  ActiveRows active_rows() const override;

  /// These are made at first use, and kept.
  const Packed& packed() const;
  MatrixPtr in_mode(Mode mode) const;
  /// The diagonal. Throws where it has a zero.
  const Array& divisors() const;

  MatrixPtr own_block() const override { return shared_from_this(); }
  offset_t entries() const override { return values_.size; }
  int longest_row() const override { return structure_->longest_row(); }
  Array diagonal() const override;
  Array row_lengths() const override;
  RowMagnitudes row_magnitudes() const override;
  Match match_with(Mode mode) const override;
  /// The same for a matrix that may never be multiplied by, which saves packing it.
  Match match_by_entries(Mode mode) const;
  /// For a principal submatrix of the other, in any numbering: a symmetry that is known of that one holds for
  /// it too.
  void take_symmetry_of(const Matrix& other) const;
  offset_t last_unmatched_row(Mode mode) const override;
  void check_finite() const override;
  Array accurate_residual(Mode mode, const Array& b, const Array& x) const override;
  void pack() const override;
  OperatorPtr packed_alone() const override;
  SparseOperatorPtr transposed() const override { return in_mode(Mode::transposed); }
  SparseOperatorPtr mapped(const std::function<Term(const Term&)>& function) const override;
  SparseOperatorPtr decoupled(const Array& diagonal) const override;
  SparseOperatorPtr with_values_of(const SparseOperatorPtr& next) const override;

  /// The row and column of an entry, for a message.
  std::pair<offset_t, offset_t> place_of(offset_t entry) const;
  /// Whether the matrix equals its transpose or adjoint, entry by entry within the relative tolerance.
  bool equals_its(Mode mode, double tolerance) const;

  struct Comparison {
    Match match;
    offset_t unmatched_row;  ///< With `find_last` the last that does not match, and otherwise any; or -1.
  };
  /// An entry may differ from its mirror image by `tolerance` times the smaller of the two rows' `scales`;
  /// with no scales, times the larger of the two entries.
  Comparison compare_with(Mode mode, double tolerance, const Array& scales, bool find_last) const;

 private:
  /// Null where its products keep the given numbering.
  const Matrix* renumbered() const;

  StructurePtr structure_;
  Array values_;
  std::shared_ptr<const RenumberedProducts> products_;
  Lazy<std::unique_ptr<const Packed>> packed_;
  Lazy<MatrixPtr> transposed_, adjoint_, condensed_, renumbered_;
  Lazy<Array> divisors_;
  Lazy<Match> transpose_match_, adjoint_match_;
};

/// Gives the diagonal, or throws where it has a zero.
Array checked_divisors(Array diagonal);
[[noreturn]] void refuse_not_finite(offset_t row, offset_t column);

/// As with_values_of.
MatrixPtr on_structure_of(const Matrix& old, const MatrixPtr& next);
/// That many zeros, with the values at those distinct places.
Array among_zeros(const Array& values, const Array& places, offset_t size);

/// The same on that queue and in that type. One of the two queues is the host's.
StructurePtr sent_to(const StructurePtr& structure, const QueuePtr& queue);
MatrixPtr sent_to(const Matrix& matrix, const QueuePtr& queue, Type type);
Array sent_to(const Array& values, const QueuePtr& queue, Type type);

}  // namespace spargo::detail
