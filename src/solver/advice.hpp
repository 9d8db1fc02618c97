#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// What the residual of a failed solve shows, beyond what its report holds.
struct Symptoms {
  /// Rounding accounts for it. Unlike Report::at_precision, that is also so for the huge x of a singular
  /// system.
  bool residual_is_rounding = false;
  bool misses_only_scaled_test = false;
};

/// Report::message. After a failure: what went wrong, what is amiss with the matrix, and what to try.
std::string message_for(const Setup& setup, const Report& report, const Symptoms& symptoms);

}  // namespace spargo::detail
