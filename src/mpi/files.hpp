#pragma once

#include "vector/block.hpp"

#include <string>

namespace spargo::detail {

/// Throws for a pipe, whose bytes would each reach only one rank.
void check_all_can_read(const Ranks& ranks, const std::string& path);
/// For a block with a row split. Rank 0 writes it.
void write_from_ranks(const std::string& path, const Block& block);

}  // namespace spargo::detail
