#include "sparse/hubs.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/sort.hpp"

namespace spargo::dialect {
struct HubKernels {
  SPARGO_KERNEL_FILE("sparse/long_rows_piece sparse/hubs", f32);
#include "sparse/hubs.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

HubOrder hub_order(const Structure& structure, const Buffer<dialect::piece_t>& pieces) {
  using Kernels = dialect::HubKernels;
  constexpr index_t shortest_x = 1 << 18;
  const index_t cols = structure.cols();
  if (cols < shortest_x) return {};

  const QueuePtr& queue = structure.queue();
  const offset_t turns = 32 * pieces.size();
  const auto count = Buffer<int>::zeros(queue, cols);
  const Buffer<index_t> rank(queue, cols), original(queue, cols), place(queue, cols);
  const auto counted = Buffer<offset_t>::zeros(queue, offset_t{cols} + 1);
  const Buffer<int> used(queue, 1);
  launch(queue, SPARGO_KERNEL(Kernels, count_columns), turns, turns, pieces, structure.column(), count);
  launch(queue, SPARGO_KERNEL(Kernels, rank_columns), cols, cols, count, rank);
  launch(queue, SPARGO_KERNEL(Kernels, place_columns), cols, cols, sorted_order({rank, RANKS}), count,
         original, place, counted, used);
  exclusive_scan(counted);
  // There are hubs where a sixteenth of the columns in use has half of the entries.
  const offset_t total = counted.read(cols), in_use = used.read(0);
  if (2 * total < structure.entries() || 2 * counted.read(in_use / 16) < total) return {};

  HubOrder order{{original.memory(), in_use}, {queue, structure.entries()}};
  launch(queue, SPARGO_KERNEL(Kernels, renumber_entries), turns, turns, pieces, structure.column(), place,
         order.place);
  return order;
}

}  // namespace spargo::detail
