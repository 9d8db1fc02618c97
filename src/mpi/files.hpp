#pragma once

#include "vector/block.hpp"

#include <string>

namespace spargo::detail {

/// For a block with a row split. Rank 0 writes it.
void write_from_ranks(const std::string& path, const Block& block);

}  // namespace spargo::detail
