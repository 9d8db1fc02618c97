#pragma once

#include "direct/frontal_factors.hpp"

namespace spargo::detail {

/// For each entry (i, j) of the pattern, entry (j, i) of the inverse of the scaled matrix. The factors'
/// pattern must hold all those entries.
template <class T>
HostVector<T> selected_inverse_of(const FrontalFactors<T>& factors, const GraphView& pattern);

}  // namespace spargo::detail
