#pragma once

// How a matrix gets factored on a device: the kind, the scaling, the ordering, and the schedule that fits.

#include "direct/factor_set.hpp"
#include "direct/factor_task.hpp"

#include <string>

namespace spargo::detail {

/// A clause that says why that device cannot factor, or empty.
std::string obstacle_to_factoring(const Context& context);

/// For a matrix in double precision with some rows. `old` may be null or on the host, and otherwise lends its
/// analysis. Null where Cholesky was asked for by name, and only the host can tell whether it may be had.
/// Throws as `factor` does.
FactorSetPtr factor_on_device(const MatrixPtr& matrix, const FactorTask& task, Care care,
                              const FactorSet* old);

}  // namespace spargo::detail
