#include "solver/system_matrix.hpp"

#include "core/error.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"

namespace spargo::detail {

void check_square(const LinearOperator& matrix) {
  const Extent rows = matrix.height(), cols = matrix.width();
  if (rows.total() != cols.total())
    fail("the matrix is {} x {}, and only a square one can be solved", rows.total(), cols.total());
  if (!same_split(rows.split, cols.split))
    fail("a solver needs the same partition for the rows and the columns");
}

SystemMatrix::SystemMatrix(OperatorPtr matrix, const Options& options, Rows rows, const SystemMatrix* old)
    : given_(std::move(matrix)), rows_(rows) {
  check_square(*given_);
  if (sparse()) examine_rows(options);
  keeps_old_structure_ = old && adopt_structure_of(*old);
  if (elimination_) elimination_->reduced()->pack();
  if (sparse()) check_symmetry(*reduced(), options.symmetry);
  null_space_ = NullSpace(*given_, *reduced(), options);
}

void SystemMatrix::examine_rows(const Options& options) {
  sparse()->pack();
  if (rows_ == Rows::as_given) return sparse()->check_finite();
  const RowSurvey survey = survey_rows(*sparse());
  row_scales_ = uneven_row_scales(survey);
  if (kind_of(options.method).eliminates_boundary_rows) elimination_ = Elimination::of(*sparse(), survey);
}

/// Gives whether both eliminate the same unknowns in the same way.
bool SystemMatrix::adopt_structure_of(const SystemMatrix& old) {
  if (!elimination_ || !old.elimination_) return !elimination_ && !old.elimination_;
  if (elimination_->is_exact() != old.elimination_->is_exact()) return false;
  return elimination_->adopt_structure_of(*old.elimination_);
}

Applied SystemMatrix::in_mode(Mode mode) const {
  if (mode == Mode::plain || !sparse()) return {given_, mode};
  return {given_, sparse()->match_with(mode) == Match::exact ? Mode::plain : mode};
}

const Array& SystemMatrix::row_scales(Mode mode) const {
  const bool has_scales = sparse() && rows_ == Rows::examined;
  if (mode == Mode::plain || !has_scales) return row_scales_;
  return column_scales_.get([&] {
    Array scales = uneven_row_scales(survey_rows(*sparse()->transposed()));
    meet(split());
    return scales;
  });
}

const std::vector<RowScale>& SystemMatrix::rows_by_scale() const {
  return rows_by_scale_.get([&] { return count_rows_by_scale(*sparse()); });
}

const RowFacts& SystemMatrix::facts() const {
  return facts_.get([&] { return row_facts(*sparse()); });
}

SparseOperatorPtr SystemMatrix::magnitudes() const {
  {
    const UpdateLock lock(mutex_);
    if (SparseOperatorPtr held = magnitudes_.lock()) return held;
  }
  SparseOperatorPtr made = sparse()->magnitudes();
  const UpdateLock lock(mutex_);
  magnitudes_ = made;
  return made;
}

void SystemMatrix::check_operator_symmetry(Symmetry declared) const {
  if (sparse()) return;
  operator_is_checked_.get([&] {
    check_symmetry(*given_, declared);
    return true;
  });
}

}  // namespace spargo::detail
