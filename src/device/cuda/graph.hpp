#pragma once

#include "device/cuda/driver.hpp"

namespace spargo::detail::cuda {

/// The launches that `work` makes, as a graph that is ready to launch.
std::shared_ptr<CUgraphExec_st> graph_of(std::shared_ptr<Context> owner, CUctx_st* context, const Step& work);

}  // namespace spargo::detail::cuda
