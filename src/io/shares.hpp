#pragma once

// Files of which each rank has some rows.

#include "sparse/matrix.hpp"

#include <string>

namespace spargo::detail {

/// Throws for a pipe, whose bytes would each reach only one rank.
void check_all_can_read(const Ranks& ranks, const std::string& path);

struct MatrixShare {
  MatrixPtr rows;  ///< On the host, in double precision, and with all columns.
  SplitPtr row_split, column_split;
};

/// Within `together`. Values that `type` cannot hold are refused.
MatrixShare read_share_of_matrix(const SplitPtr& among, const std::string& source, Type type);
/// For a block with a row split. Rank 0 writes it.
void write_from_ranks(const std::string& path, const Block& block);

}  // namespace spargo::detail
