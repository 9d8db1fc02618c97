#pragma once

// Batches of any value type. Their arrays are vectors that hold one system after the other.

#include "batch/batch_analysis.hpp"

namespace spargo::detail {

using BatchAnalysisPtr = std::shared_ptr<const BatchAnalysis>;

/// The values and the factors of each system, as the kernel keeps them. They never change.
struct FactoredBatch {
  BatchAnalysisPtr analysis;
  offset_t systems = 0;
  Array stored = {};
};

FactoredBatch factor_batch(BatchAnalysisPtr analysis, offset_t systems, const Array& values);
BatchReports solve_factored(const FactoredBatch& batch, Mode mode, const Array& b, const Array& x);
/// Both in one launch, which keeps the factors of only a few systems at a time.
BatchReports factor_and_solve(const BatchAnalysis& analysis, offset_t systems, const Array& values, Mode mode,
                              const Array& b, const Array& x);

/// −λᵢ conj(xⱼ) for each given entry of each system. The arrays start their memory.
void batch_gradient(const BatchAnalysis& analysis, offset_t systems, const Array& lambda, const Array& x,
                    const Array& gradient);

}  // namespace spargo::detail
