#pragma once

#include "direct/host_matrix.hpp"

namespace spargo::detail {

/// Brings the diagonal near 1, which bounds all entries of a definite matrix.
template <class W>
Scales scales_for_diagonal(std::span<const W> diagonal);

/// Brings the largest entry of each row and column near 1 (Ruiz, 2001), starting from `scales` where those
/// are not empty. With `keeps_symmetry` the matrix must be symmetric in its magnitudes.
template <class W>
Scales equilibrated(const HostMatrix<W>& matrix, bool keeps_symmetry, Scales scales = {});

struct ScaledMatching {
  std::vector<index_t> column_of_row;  ///< Empty for the diagonal as it is.
  Scales scales;                       ///< They bring the matched entries near 1, and leave none much larger.
  bool is_complete = true;             ///< If not, the matrix is singular.
};

/// A maximum-weight matching (MC64).
template <class W>
ScaledMatching scaled_matching(const HostMatrix<W>& matrix, const Scales& start);

/// The geometric mean of the two scales (Duff and Pralet, 2005).
Scales symmetrised(Scales scales);

template <class W>
HostVector<W> diagonal_of(const HostMatrix<W>& matrix);

/// With a zero after the last.
template <class T, class W>
HostVector<T> scaled_values(const HostMatrix<W>& matrix, const Scales& scales);

}  // namespace spargo::detail
