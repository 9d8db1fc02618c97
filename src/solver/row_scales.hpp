#pragma once

#include <spargo/report.hpp>

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// A row whose other entries are all under this share of its diagonal one fixes its own unknown.
inline constexpr double negligible_coupling = 1e-6;

/// Over the rows: those that do not.
inline Term is_coupled(const RowMagnitudes& rows) {
  return less(negligible_coupling * rows.largest, rows.off_diagonal);
}

/// What one pass shows of the sizes of a square matrix's rows.
struct RowSurvey {
  RowMagnitudes magnitudes;
  double least = 0, most = 0;    ///< Of the rows' largest magnitudes, without the empty rows.
  bool has_fixing_rows = false;  ///< With negligible coupling, or empty.
};

/// Throws where the matrix holds NaN or Inf.
RowSurvey survey_rows(const SparseOperator& matrix);

/// D of the scaled convergence test: each row's largest magnitude, and Inf for an empty row. It has no memory
/// where the rows are so even that the test on ‖b − Ax‖ implies the scaled one.
Array uneven_row_scales(const RowSurvey& survey);

/// Over all ranks, for the Report.
std::vector<RowScale> count_rows_by_scale(const SparseOperator& matrix);

/// The scaled test allows this many times the relative tolerance.
inline constexpr double scaled_test_slack = 10;

}  // namespace spargo::detail
