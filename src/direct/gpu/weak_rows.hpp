#pragma once

#include "direct/factor_task.hpp"
#include "direct/host_matrix.hpp"

namespace spargo::detail {

enum class Postponement {
  none,
  /// Each is matched with a neighbour of its own. By its turn that has filled in its diagonal, or the two can
  /// make a 2 × 2 pivot. The values may still cancel, as where some pressures enclose all their velocities.
  after_partner,
  /// They cannot then, in a saddle point with a definite block (Bridson, 2007). It causes more fill.
  after_neighbours,
};

/// A device cannot delay a pivot, so this does it beforehand: each row with a weak diagonal moves to just
/// after the one that it must follow, if it came before. The pattern should be nearly symmetric.
template <class W>
std::vector<index_t> with_weak_rows_postponed(std::span<const index_t> order, const HostMatrix<W>& matrix,
                                              const Scales& scales, Postponement how);

}  // namespace spargo::detail
