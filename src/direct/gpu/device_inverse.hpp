#pragma once

#include "direct/gpu/elimination.hpp"

namespace spargo::detail {

/// As FactorSet::selected_inverse.
Array selected_inverse_of(const DevicePanels& factors, const Structure& pattern);

}  // namespace spargo::detail
