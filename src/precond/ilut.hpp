#pragma once

#include "precond/factors.hpp"

namespace spargo::detail {

struct ThresholdFactors {
  Factors factors;  ///< On the matrix's device.
  std::string note;
  bool is_singular = false;  ///< The matching found no whole diagonal.
};

ThresholdFactors threshold_factors(const Matrix& matrix, const IlutOptions& options);

}  // namespace spargo::detail
