#pragma once

// How a matrix gets factored on the host: the kind, the scaling, the matching, the ordering, and fronts or
// single entries.

#include "direct/factor_task.hpp"
#include "direct/host_factors.hpp"

namespace spargo::detail {

/// `old` is null, or has the same pattern and lends its analysis. Throws OutOfMemory before the work where
/// the factors would not fit, and Error where the matrix does not have the kind that was asked for.
template <class W>
std::shared_ptr<const DirectFactors<W>> factor(const HostMatrix<W>& matrix, const FactorTask& task, Care care,
                                               const DirectFactors<W>* old);

/// What the first attempt is predicted to take.
struct FactorCost {
  Factor kind;
  Ordering ordering;
  double entries, operations, bytes;
};

template <class W>
FactorCost predicted_cost(const HostMatrix<W>& matrix, const FactorTask& task);

}  // namespace spargo::detail
