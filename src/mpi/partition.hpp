#pragma once

#include "mpi/channel.hpp"

namespace spargo::detail {

/// As even as can be, with each cut at a multiple of `node`. It sends nothing.
SplitPtr even_split(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node);
/// The same for a matrix that is about to be read. Where that leaves the shares nearly even, it also keeps
/// nodes of any usual size whole.
SplitPtr split_for_reading(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node);

/// Within `together`. Throws unless all ranks' devices have the same back end.
void check_same_backend(const SplitPtr& split, const Device& device);

}  // namespace spargo::detail
