#pragma once

#include "expression/leaf.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

// A dense product adds up multiples of the block's lines where they are columns, and dots each with x where
// they are rows. Where the results are too few to occupy the device, the inner index is cut into parts that
// depend on the shape and the device alone, and their sums are added afterwards.
//
// Where the input is a panel, the block's values may be one too: each column then has a block of its own.

BoundLeaf dense_on_host(const Block& block, const LeafSite& site);
BoundLeaf dense_on_device(const Block& block, const LeafSite& site);

}  // namespace spargo::detail
