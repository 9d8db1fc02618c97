#pragma once

// The factorised sparse approximate inverse Gᴴ D⁻¹ G of a definite matrix (Kolotilina and Yeremin, 1993). As
// a smoother it removes the errors of small energy that a few rows share, which a diagonal cannot.

#include "sparse/matrix.hpp"

namespace spargo::detail {

/// Each row of G has its own column, and its strongest few neighbours among those with a larger diagonal
/// entry.
StructurePtr fsai_structure(const Matrix& matrix, const Array& diagonal);

struct FsaiFactors {
  MatrixPtr factor;        ///< G, which has a unit diagonal.
  Array inverse_diagonal;  ///< Of G A Gᴴ. It is 0 for a row of zeros.
};

FsaiFactors fsai_factors(const StructurePtr& structure, const Matrix& matrix);

}  // namespace spargo::detail
