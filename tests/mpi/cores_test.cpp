#include "core/cgroup.hpp"
#include "mpi/communicator.hpp"
#include "mpi/ranks.hpp"

#include <sched.h>

#include <cstring>

namespace spargo::test {
namespace {

TEST(Cores, ARankHasThoseThatItIsBoundToAndSharesTheOthers) {
  cpu_set_t before, all, first;
  sched_getaffinity(0, sizeof before, &before);
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
  sched_getaffinity(0, sizeof all, &all);
  const auto share = [] {
    const mpi::Partition rows = evenly(0);
    const detail::SplitPtr& split = detail::Access::inner(rows);
    return together(split, [&] { return detail::Channel::of(split).share_of_node().cores; });
  };
  const double cores = std::min<double>(CPU_COUNT(&all), detail::cgroup_limits().cores);
  EXPECT_EQ(share(), std::max(static_cast<int>(cores) / rank_count(), 1));

  // Rank 0 gets all cores but one, which the others share.
  CPU_ZERO(&first);
  for (int core = 0; CPU_COUNT(&first) == 0; ++core)
    if (CPU_ISSET(core, &all)) CPU_SET(core, &first);
  if (CPU_COUNT(&all) > 1) CPU_XOR(&all, &all, &first);
  sched_setaffinity(0, sizeof all, own_rank() == 0 ? &all : &first);
  const double bound =
      std::min<double>(own_rank() == 0 ? CPU_COUNT(&all) : 1, detail::cgroup_limits().cores / rank_count());
  EXPECT_EQ(share(), std::max(static_cast<int>(bound), 1));
  sched_setaffinity(0, sizeof before, &before);
}

}  // namespace
}  // namespace spargo::test
