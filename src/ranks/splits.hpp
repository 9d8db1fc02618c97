#pragma once

#include "ranks/channel.hpp"

namespace spargo::detail {

/// As even as can be, with each cut at a multiple of `node`. It sends nothing.
SplitPtr even_split(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node);
/// The same for a matrix that is about to be read. Where that leaves the shares nearly even, it also keeps
/// nodes of any usual size whole.
SplitPtr split_for_reading(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node);

/// With that many entries in the place of each, and the reverse, where every cut is between nodes.
SplitPtr widened(const SplitPtr& split, offset_t times);
SplitPtr nodes_of(const SplitPtr& split, offset_t node_size);
SplitPtr all_on_first_rank(const SplitPtr& split);

/// Within `together`. Holds this rank's threads to its share of its node's cores, and gives the name of its
/// device: where that has no number, the node's ranks take its GPUs in turn.
std::string take_share_of_node(const SplitPtr& among, const std::string& device);
/// Within `together`. Throws unless all ranks' devices have the same back end.
void check_same_backend(const SplitPtr& split, const Device& device);

}  // namespace spargo::detail
