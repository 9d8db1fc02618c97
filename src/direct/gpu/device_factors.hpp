#pragma once

#include "direct/factor_set.hpp"
#include "direct/gpu/elimination.hpp"

namespace spargo::detail {

/// Factors that stay on a device. Only their pivots come to the host, where a caller asks for what follows
/// from those.
class FactorsOnDevice : public FactorSet {
 public:
  virtual const DevicePanels& panels() const = 0;
};

std::shared_ptr<const FactorsOnDevice> as_factors(DevicePanels panels, const MatrixPtr& matrix);

}  // namespace spargo::detail
