#pragma once

#include <spargo/spargo.hpp>

#include "dual_task.hpp"

namespace bench {

/// The result that the task asks for.
std::vector<double> sampled(const DualTask& task, const spargo::DualVector<double>& y);

/// A user's CUDA kernels, which read the task's numbers from these vectors.
void add_dual_kernels(const DualTask& task, const spargo::DualVectorView<double>& a,
                      const spargo::DualVector<double>& x, Rivals& rivals);

}  // namespace bench
