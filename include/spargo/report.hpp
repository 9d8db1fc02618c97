#pragma once

#include <spargo/options.hpp>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spargo {

/// Why a solve ended.
enum class Reason {
  converged,     ///< A recomputed b − Ax met the tolerance, or there was no rtol and x has settled.
  max_iters,     ///< The cap on iterations was reached.
  stagnated,     ///< The residual stopped falling.
  indefinite,    ///< The matrix or the preconditioner had to be definite, and is not.
  breakdown,     ///< The method could not take another step, even after restarting.
  diverged,      ///< The iterates grew without bound.
  zero_pivot,    ///< The preconditioner would divide by zero, or factors found no solution.
  stopped,       ///< The monitor asked for it.
  too_large,     ///< Only of an Attempt: it would have cost too much time or memory, and was passed over.
  inconsistent,  ///< A part of b lies in the declared null space. x is the least-squares solution.
  not_finite,    ///< Only in a batch: the system's values or its b hold NaN or Inf.
};

std::string_view to_string(Reason reason);

/// One plan that a solve turned to.
struct Attempt {
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  std::string why;                    ///< It was chosen.
  Reason reason = Reason::max_iters;  ///< It ended.
  std::string note;  ///< On its set-up: what ran on the host, the fill, a shift, or the cause of a failure.
  std::int64_t iterations = 0;
  double relative_residual = 0;  ///< Of the best x so far.
};

/// An attempt's part of a report's times and memory.
struct AttemptCost {
  double setup_seconds = 0, solve_seconds = 0;
  std::int64_t bytes = 0;  ///< What its preconditioner or factors added to the device's memory in use.
};

/// A matrix of a multigrid hierarchy.
struct LevelSize {
  std::int64_t rows = 0, entries = 0;
};

/// How many rows have their largest magnitude between `scale` and ten times that.
struct RowScale {
  double scale = 0;  ///< A power of ten; 0 for the empty rows.
  std::int64_t rows = 0;
};

/// The outcome of one solve with one right-hand side.
struct Report {
  Reason reason = Reason::max_iters;
  std::string
      message;  ///< For a failure, what went wrong and what to try. It also says where rtol was waived.
  std::int64_t iterations = 0;
  double residual = 0;           ///< ‖b − Ax‖, recomputed for the x that was returned.
  double relative_residual = 0;  ///< That over ‖b‖; 0 for b = 0.
  double setup_seconds =
      0;  ///< Of the Solver's construction or latest update, and of plans that this solve built.
  double solve_seconds = 0;
  Method method = Method::automatic;  ///< What was really used.
  Precond precond = Precond::automatic;
  std::string device;
  std::vector<Attempt> attempts;  ///< Empty where the first guess was good enough.
  double shift = 0;               ///< IC(0) factored A + shift × diag(A).
  /// Where the options ask for it: the relative residual at the start, then each iteration's estimate.
  std::vector<double> history;
  std::vector<LevelSize> levels;  ///< Of precond amg, from the finest.
  /// Where rounding bars the tolerance, and refinement shows that x has settled: about ‖error‖ / ‖x‖.
  std::optional<double> error_estimate;
  /// Why x may be wrong although it counts as converged.
  std::string warning;
  /// Whether the solve failed only because the tolerance is below what the precision allows.
  bool at_precision = false;
  std::vector<AttemptCost> costs;  ///< One for each attempt.
  /// Ascending. For a matrix, after a failure or with `history`.
  std::vector<RowScale> row_scales;
  /// Of the device's MemoryUse, at the end of the solve.
  std::int64_t bytes_in_use = 0, peak_bytes = 0;

  /// The entries of all levels over those of the finest; 0 where there are none.
  double operator_complexity() const;
  bool converged() const { return reason == Reason::converged; }
};

std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace spargo
