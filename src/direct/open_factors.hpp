#pragma once

#include "direct/frontal_factors.hpp"
#include "direct/host_factors.hpp"

namespace spargo::detail {

/// `wanted_order` is the caller's own ordering, or empty.
template <class T>
std::shared_ptr<const OpenFactors<DoubleOf<T>>> open_factors(FrontalFactors<T> factors, Scales scales,
                                                             std::span<const index_t> wanted_order);

}  // namespace spargo::detail
