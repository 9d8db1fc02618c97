// In each round, an undecided vertex joins the set if it has the highest priority within two edges, and drops
// out if a member is that near (Bell, Dalton and Olson, 2012).

#include "graph/independent_set.hpp"

#include "kernels/launch.hpp"

namespace spargo::dialect {
struct IndependentSetKernels {
  SPARGO_KERNEL_FILE("graph/independent_set", f32);
#include "graph/independent_set.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

IndependentSet distance2_independent_set(const Buffer<offset_t>& start, const Buffer<index_t>& neighbour,
                                         const GhostVertices& ghosts) {
  using Kernels = dialect::IndependentSetKernels;
  const QueuePtr& queue = start.queue();
  const auto vertices = static_cast<index_t>(start.size() - 1);
  const Buffer<u32> state(queue, vertices), highest_adjacent(queue, vertices);
  const auto first = static_cast<u32>(ghosts.split ? ghosts.split->first() - ghosts.below : 0);
  const auto last_open_round = Buffer<int>::zeros(queue, 1);
  launch(queue, SPARGO_KERNEL(Kernels, assign_priorities), vertices, vertices, first, start, state,
         highest_adjacent);
  ghosts.refresh(as_array(state));

  // Reading the flag costs a GPU more than a round that has nothing left to do.
  const int rounds_per_check = queue->context().is_host() ? 1 : 4;
  for (int round = 1;; ++round) {
    launch(queue, SPARGO_KERNEL(Kernels, spread_to_neighbours), vertices, vertices, start, neighbour, state,
           highest_adjacent);
    ghosts.refresh(as_array(highest_adjacent));
    launch(queue, SPARGO_KERNEL(Kernels, decide_vertices), vertices, vertices, start, neighbour,
           highest_adjacent, state, round, last_open_round);
    ghosts.refresh(as_array(state));
    if (round % rounds_per_check == 0 && !on_any_rank(ghosts.split, last_open_round.read(0) == round)) break;
  }

  IndependentSet set{Buffer<offset_t>::zeros(queue, offset_t{vertices} + 1), {queue, vertices}};
  launch(queue, SPARGO_KERNEL(Kernels, list_members), vertices, vertices, start, neighbour, state,
         set.adjacent_member, set.is_member);
  return set;
}

}  // namespace spargo::detail
