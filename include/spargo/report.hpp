#pragma once

#include <spargo/options.hpp>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace spargo {

/// Why a solve ended.
enum class Reason {
  converged,   ///< A recomputed b − Ax met the tolerance.
  max_iters,   ///< The cap on iterations was reached.
  stagnated,   ///< The residual stopped falling.
  indefinite,  ///< CG met a matrix or preconditioner that is not definite.
  breakdown,   ///< The method could not take another step, even after restarting.
  diverged,    ///< The iterates grew without bound.
  zero_pivot,  ///< The preconditioner would divide by zero.
};

std::string_view to_string(Reason reason);

/// The outcome of one solve with one right-hand side.
struct Report {
  Reason reason = Reason::max_iters;
  std::string message;  ///< For a failure, what went wrong and what to try.
  std::int64_t iterations = 0;
  double residual = 0;           ///< ‖b − Ax‖, recomputed for the x that was returned.
  double relative_residual = 0;  ///< That over ‖b‖; 0 for b = 0.
  double setup_seconds = 0;      ///< Of the Solver's construction or latest update.
  double solve_seconds = 0;
  Method method = Method::automatic;  ///< What was really used.
  Precond precond = Precond::automatic;
  std::string device;

  bool converged() const { return reason == Reason::converged; }
};

std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace spargo
