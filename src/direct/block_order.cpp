#include "direct/block_order.hpp"

#include "direct/factor_task.hpp"
#include "graph/strong_components.hpp"

namespace spargo::detail {
namespace {

Graph within_blocks(const GraphView& pattern, std::span<const index_t> block_of,
                    std::span<const index_t> row_of_column) {
  Graph part{std::vector<offset_t>(pattern.start.size()), std::vector<index_t>(pattern.edges() + 1)};
  offset_t count = 0;
  for (index_t i = 0; i < pattern.vertices(); ++i) {
    for (const index_t column : pattern.neighbours(i)) {
      part.target[count] = column;
      count += block_of[row_of_column[column]] == block_of[i];
    }
    part.start[i + 1] = count;
  }
  part.target.resize(count);
  return part;
}

BlockOrder sorted_by_block(const FillOrdering& fill, std::span<const index_t> block_of,
                           std::span<const index_t> column_of_row) {
  const auto rows = static_cast<index_t>(block_of.size());
  BlockOrder order{HostVector<index_t>(rows),
                   HostVector<index_t>(rows),
                   HostVector<index_t>(std::ranges::max(block_of) + 2, 0),
                   fill.method,
                   2 * fill.nonzeros,
                   2 * fill.multiplications};
  HostVector<index_t>& first = order.first_of_block;
  for (const index_t block : block_of) ++first[block];
  std::partial_sum(first.begin(), first.end(), first.begin());
  for (index_t k = rows - 1; k >= 0; --k) {
    const index_t row = fill.vertex[k], position = --first[block_of[row]];
    order.row_at[position] = row;
    order.column_at[position] = column_of_row[row];
  }
  return order;
}

}  // namespace

double mirrored_share(const GraphView& pattern) {
  offset_t seen = 0, mirrored = 0;
  for (offset_t i = 0; i < pattern.vertices(); i += 1 + pattern.vertices() / 97) {
    const auto row = static_cast<index_t>(i);
    const std::span<const index_t> columns = pattern.neighbours(row);
    for (std::size_t k = 0; k < columns.size(); k += 1 + columns.size() / 8) {
      if (columns[k] == row) continue;
      ++seen;
      mirrored += std::ranges::binary_search(pattern.neighbours(columns[k]), row);
    }
  }
  return seen == 0 ? 1 : static_cast<double>(mirrored) / static_cast<double>(seen);
}

std::shared_ptr<const BlockOrder> block_order_if_sparse(const GraphView& pattern,
                                                        const FillOrderings& orderings,
                                                        const OrderingRequest& request, double mirrored,
                                                        const std::function<void()>& heartbeat) {
  // The prediction is for A + Aᵀ, and with an unsymmetric pattern much of that fill never comes.
  const double most_per_entry = mirrored >= nearly_symmetric ? 5 : mirrored > 0.25 ? 10 : 40;
  const auto is_too_dense = [&](const FillOrdering& fill) {
    return fill.multiplications > most_per_entry * fill.nonzeros;
  };
  const bool may_be_reducible = mirrored < nearly_symmetric;
  if (!may_be_reducible && is_too_dense(*orderings.of(pattern, request, heartbeat))) return nullptr;

  const std::vector<index_t> column_of_row =
      request.column_of_row.empty() ? identity_permutation(pattern.vertices()) : request.column_of_row;
  std::vector<index_t> block_of(pattern.vertices());
  std::shared_ptr<const FillOrdering> fill;
  if (may_be_reducible) {
    const std::vector<index_t> row_of_column = inverse_permutation(column_of_row);
    block_of = strong_components(pattern, row_of_column);
    // Where the blocks leave little out, the ordering of the whole serves, and fronts can use it too.
    const Graph blocks = within_blocks(pattern, block_of, row_of_column);
    if (5 * blocks.view().edges() < 4 * pattern.edges())
      fill = std::make_shared<FillOrdering>(find_fill_ordering(blocks.view(), request, heartbeat));
  }
  if (!fill) fill = orderings.of(pattern, request, heartbeat);
  if (is_too_dense(*fill)) return nullptr;
  return std::make_shared<BlockOrder>(sorted_by_block(*fill, block_of, column_of_row));
}

}  // namespace spargo::detail
