#pragma once

#include "direct/factorisation.hpp"

namespace spargo::detail {

/// What a solver's options say about factoring. Its `progress` hears of the factorisation too.
FactorSettings factor_settings(const Options& options);

}  // namespace spargo::detail
