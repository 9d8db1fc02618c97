// The host takes the order of a breadth-first search, as Cuthill and McKee (1969) do. A GPU would need a
// launch for each of its hundreds of levels. So it grows small cells around many seeds at once, and orders
// those.

#include "graph/local_order.hpp"

#include "device/host_vector.hpp"
#include "expression/program.hpp"
#include "kernels/launch.hpp"
#include "kernels/sort.hpp"
#include "vector/indices.hpp"

namespace spargo::dialect {
struct LocalOrderKernels {
  SPARGO_KERNEL_FILE("kernels/search graph/local_order", f32);
#include "kernels/search.kernel"

#include "graph/local_order.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::LocalOrderKernels;

Buffer<index_t> breadth_first_order(const Buffer<offset_t>& starts, const Buffer<index_t>& neighbours) {
  constexpr index_t ahead = 8;
  const offset_t* start = starts.data();
  const index_t* neighbour = neighbours.data();
  const auto vertices = static_cast<index_t>(starts.size() - 1);
  const Buffer<index_t> order(starts.queue(), offset_t{vertices} + 1);
  index_t* queue = order.data();
  HostVector<u8> is_seen(vertices, 0);
  for (index_t root = 0, next = 0, end = 0; root < vertices; ++root) {
    if (is_seen[root]) continue;
    is_seen[root] = 1;
    for (queue[end++] = root; next < end; ++next) {
      if (next + 2 * ahead < end) {
        __builtin_prefetch(start + queue[next + 2 * ahead]);
        __builtin_prefetch(neighbour + start[queue[next + ahead]]);
        __builtin_prefetch(neighbour + start[queue[next + ahead] + 1]);
      }
      for (offset_t k = start[queue[next]], last = start[queue[next] + 1]; k < last; ++k) {
        queue[end] = neighbour[k];
        end += is_seen[neighbour[k]] == 0;
        is_seen[neighbour[k]] = 1;
      }
    }
  }
  return {order.memory(), vertices};
}

Buffer<index_t> order_by_cells(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour) {
  constexpr u32 rounds = 8;
  constexpr index_t most_cells_for_host = 40000;
  const QueuePtr& queue = start.queue();
  const auto vertices = static_cast<index_t>(start.size() - 1),
             cells = static_cast<index_t>(divide_up(vertices, CELL_SIZE));

  const Buffer<u32> state(queue, vertices);
  launch(queue, SPARGO_KERNEL(LocalOrderKernels, seed_cells), vertices, vertices, state);
  for (u32 round = 1; round <= rounds; ++round)
    launch(queue, SPARGO_KERNEL(LocalOrderKernels, grow_cells), vertices, vertices, round, start, neighbour,
           state);

  const auto links = Buffer<index_t>::zeros(queue, offset_t{cells} * LINKS);
  launch(queue, SPARGO_KERNEL(LocalOrderKernels, link_cells), vertices, vertices, start, neighbour, state,
         links);
  launch(queue, SPARGO_KERNEL(LocalOrderKernels, fill_empty_links), links.size(), links.size(), links);
  const QueuePtr place = cells <= most_cells_for_host ? host_queue() : queue;
  const auto link_start = buffer_of<offset_t>(evaluated(place, positions(offset_t{cells} + 1) * LINKS));
  const Buffer<index_t> cell_order = local_order(link_start, links.sent_to(place)).sent_to(queue);

  const Array cell = evaluated(
      queue,
      convert(as_array(state) - as_array(state) / (1U << ROUND_SHIFT) * (1U << ROUND_SHIFT), Type::i32));
  const Array key = evaluated(queue, at_positions(as_array(inverse_order(cell_order)), cell));
  return as_indices(sorted_order({buffer_of<index_t>(key), cells}));
}

}  // namespace

double scattered_share(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour) {
  constexpr int samples = 256;
  const auto vertices = static_cast<index_t>(start.size() - 1);
  if (vertices <= FOLLOWERS) return 0;
  const auto tally = Buffer<int>::zeros(start.queue(), 2);
  launch(start.queue(), SPARGO_KERNEL(LocalOrderKernels, count_scattered), samples * EDGES_SAMPLED, samples,
         vertices, start, neighbour, tally);
  const std::vector<int> counts = tally.to_host();
  return counts[1] / std::max<double>(counts[0], 1);
}

Buffer<index_t> local_order(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour) {
  return (start.queue()->context().is_host() ? breadth_first_order : order_by_cells)(start, neighbour);
}

}  // namespace spargo::detail
