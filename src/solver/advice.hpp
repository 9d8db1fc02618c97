#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// What the residual of a failed solve shows.
struct Symptoms {
  bool is_rounding;  ///< Rounding accounts for it.
  bool misses_only_scaled_test;
};

/// For a solve that failed: what went wrong, what is amiss with the matrix, and what to try.
std::string advice(const Setup& setup, const Report& report, const Symptoms& symptoms);

/// For a solve that counts as converged because x has settled.
std::string waiver_note(const Setup& setup, const Report& report);

}  // namespace spargo::detail
