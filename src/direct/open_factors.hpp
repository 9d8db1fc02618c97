#pragma once

#include "direct/factors.hpp"
#include "direct/frontal_factors.hpp"

namespace spargo::detail {

/// `wanted_order` is the caller's own ordering, or empty. Where pivoting has moved nothing, the factors are
/// shown in just that order, and not in the postorder that they were made in.
template <class T>
std::shared_ptr<const OpenFactors<DoubleOf<T>>> open_factors(FrontalFactors<T> factors, Scales scales,
                                                             std::span<const index_t> wanted_order);

}  // namespace spargo::detail
