#pragma once

// The loop around every method: recompute the residual, let the method find a correction for it, and keep
// that only if it helps. That one loop gives restarts, recovery from breakdown, and the test on the true
// residual.

#include "solver/iterate.hpp"
#include "solver/iteration_log.hpp"
#include "solver/method_runner.hpp"
#include "solver/review.hpp"

namespace spargo::detail {

/// Where the loop must end.
struct IterationLimit {
  offset_t last;  ///< Counted over all plans.
  /// Whether it is the solve's cap on iterations, and not only the patience with one plan.
  bool is_cap = false;
};

/// For one column.
struct CorrectionTask {
  Iterate& iterate;
  IterationLog& log;
  MethodVectors vectors;  ///< They hold the iterate's residual.
  IterationLimit limit;
  /// For a step of iterative refinement: the x of the original system, which the iterate will be added to.
  const Array* refined_x = nullptr;
  Review* review = nullptr;
};

struct CorrectionResult {
  Reason reason;
  bool is_at_precision = false;  ///< Rounding accounts for the residual that is left.
  /// x is the method's last iterate, which is the best although an earlier one may have had a smaller
  /// residual.
  bool ends_on_best_iterate = false;
};

/// Improves each iterate until it has converged or can go no further. The columns take their steps together,
/// but each decides its own.
std::vector<CorrectionResult> run_defect_correction(const Setup& setup, std::size_t plan,
                                                    MethodRunner& runner,
                                                    std::span<const CorrectionTask> tasks);

}  // namespace spargo::detail
