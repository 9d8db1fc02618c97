#pragma once

#include "direct/host_matrix.hpp"

namespace spargo::detail {

/// A diagonal entry is weak where it is under this after equilibration.
inline constexpr double weak_diagonal = 0.01;

/// A device cannot delay a pivot, so this does it beforehand. Each row with a weak diagonal is matched with a
/// neighbour of its own, and moves to just after that if it came before. By its turn the neighbour has filled
/// in its diagonal, or the two can make a 2 × 2 pivot. The pattern should be nearly symmetric.
template <class W>
std::vector<index_t> with_weak_rows_postponed(std::span<const index_t> order, const HostMatrix<W>& matrix,
                                              const Scales& scales);

}  // namespace spargo::detail
