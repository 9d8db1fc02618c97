#include "io/shares.hpp"

#include "io/formats.hpp"
#include "ranks/splits.hpp"

#include <filesystem>

namespace spargo::detail {

void check_all_can_read(const Ranks& ranks, const std::string& path) {
  std::error_code missing;
  if (ranks.count() > 1 && std::filesystem::is_other(path, missing))
    fail("{}: every rank opens the file, so it cannot be a pipe or a device; save it first", path);
}

MatrixShare read_share_of_matrix(const SplitPtr& among, const std::string& source, Type type) {
  check_all_can_read(*among->ranks(), source);
  MatrixShare share;
  ReadLimits limits = limits_for(type);
  limits.readers = among;
  limits.keep = [&](offset_t height, offset_t width, int node) {
    share.row_split = split_for_reading(among->ranks(), height, node);
    share.column_split = height == width ? share.row_split : split_for_reading(among->ranks(), width, node);
    return own_range(*share.row_split);
  };
  share.rows = load_problem(source, limits).matrix;
  return share;
}

void write_from_ranks(const std::string& path, const Block& block) {
  const SplitPtr& split = block.row_split;
  if (!split) fail("{}: not written: the values are not distributed", path);
  Channel& channel = Channel::of(split);
  const Type type = block.values.type;
  // Rank 0 gets it, and `rank` gives it.
  const auto part = [&](int rank, offset_t column) {
    Array values = make_array(host_queue(), type, split->size_on(rank));
    const std::size_t bytes = values.size * size_of(type);
    if (rank == channel.rank()) transfer(values, column_of(block, column));
    if (rank != channel.rank()) channel.receive(rank, host_address(values), bytes, values.memory);
    if (channel.rank() != 0) channel.send(0, host_address(values), bytes, values.memory);
    channel.wait();
    return values;
  };
  together(split, [&] {
    for (offset_t j = 0; channel.rank() != 0 && j < block.cols; ++j) part(channel.rank(), j);
    if (channel.rank() != 0) return;
    write_in_parts(path, split->total(), block.cols, type, [&](const auto& write) {
      for (offset_t j = 0; j < block.cols; ++j)
        for (int rank = 0; rank < channel.count(); ++rank) write(part(rank, j));
    });
  });
}

}  // namespace spargo::detail
