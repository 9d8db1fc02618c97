#pragma once

#include <spargo/report.hpp>

#include "solver/elimination.hpp"
#include "solver/facts.hpp"
#include "solver/null_space.hpp"

namespace spargo::detail {

/// With `as_given`, no row is eliminated and only ‖b − Ax‖ is tested, as with an operator. SciPy's methods
/// and inner solvers take that.
enum class Rows { examined, as_given };

/// A solver's matrix or operator, and what has been found out about it whatever the plan.
class SystemMatrix {
 public:
  /// Throws where it is not square or not finite, or lacks what the options declare. `old` is the one that it
  /// replaces, or null.
  SystemMatrix(OperatorPtr matrix, const Options& options, Rows rows, const SystemMatrix* old);

  const OperatorPtr& given() const { return given_; }
  /// Null for an operator with no stored entries.
  const SparseOperator* sparse() const { return dynamic_cast<const SparseOperator*>(given_.get()); }
  SplitPtr split() const { return given_->height().split; }
  Rows rows() const { return rows_; }

  /// Null where no row is eliminated.
  const Elimination* elimination() const { return elimination_ ? &*elimination_ : nullptr; }
  /// What the plans are chosen for: the matrix after that elimination, or else the given one.
  OperatorPtr reduced() const { return elimination_ ? elimination_->reduced() : given_; }
  /// Whether that has the structure of the old one's, so that what was built for the old one fits it.
  bool keeps_old_structure() const { return keeps_old_structure_; }

  /// The given matrix in that mode; in the plain one where that is exactly the same.
  Applied in_mode(Mode mode) const;
  /// As uneven_row_scales, for the matrix in that mode.
  const Array& row_scales(Mode mode) const;
  const NullSpace& null_space() const { return null_space_; }

  // These three need a sparse matrix.
  const RowFacts& facts() const;
  const std::vector<RowScale>& rows_by_scale() const;
  /// |A|. It is as large as A, so it is kept only while a caller holds it.
  SparseOperatorPtr magnitudes() const;

  /// An operator's functions are not called before a solve, so its declared symmetry is checked at the first.
  void check_operator_symmetry(Symmetry declared) const;

 private:
  void examine_rows(const Options& options);
  bool adopt_structure_of(const SystemMatrix& old);

  OperatorPtr given_;
  Rows rows_;
  std::optional<Elimination> elimination_;
  bool keeps_old_structure_ = false;
  Array row_scales_;
  NullSpace null_space_;
  Lazy<Array> column_scales_;
  Lazy<RowFacts> facts_;
  Lazy<std::vector<RowScale>> rows_by_scale_;
  Lazy<bool> operator_is_checked_;
  mutable Mutex mutex_;
  mutable std::weak_ptr<const SparseOperator> magnitudes_;
};

void check_square(const LinearOperator& matrix);

}  // namespace spargo::detail
