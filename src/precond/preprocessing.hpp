#pragma once

// The scaling, matching and ordering that come before ILUT.

#include "graph/fill_ordering.hpp"
#include "sparse/matrix.hpp"

#include <string>
#include <vector>

namespace spargo::detail {

struct PreprocessingSteps {
  bool scale, match, reorder;
};

/// Entry (i, j) of `matrix` is entry (row_order[i], column_order[j]) of the original, times row_factor[i] and
/// column_factor[j]. All of it is on the host, and in double precision.
struct Preprocessed {
  MatrixPtr matrix;
  Buffer<index_t> row_order, column_order;
  std::vector<double> row_factor, column_factor;
  std::shared_ptr<const FillOrdering> ordering;  ///< Null unless it was reordered.
  index_t unmatched_row = -1;                    ///< Where the matching showed the matrix to be singular.
};

Preprocessed preprocessed(const Matrix& matrix, const PreprocessingSteps& steps);

// For a Report.
std::string structurally_singular_note(index_t unmatched_row);
std::string describe_fill(offset_t nonzeros, const Matrix& matrix);

}  // namespace spargo::detail
