// Sharing a machine with other threads and processes.

#include "core/cgroup.hpp"
#include "core/lazy.hpp"
#include "core/threads.hpp"
#include "support.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <thread>

namespace spargo::test {
namespace {

TEST(Sharing, EachPartRunsOnceWhoeverCalls) {
  const auto run_loops = [] {
    for (int round = 0; round < 2000; ++round) {
      const int parts = 1 + round % 7;
      std::vector<int> runs(parts * 3);
      detail::parallel_parts(
          parts, [&](int part) { detail::parallel_for(3, 2, [&](auto k) { ++runs[3 * part + k]; }); });
      ASSERT_EQ(runs, std::vector(parts * 3, 1));
    }
  };
  const std::jthread first(run_loops), second(run_loops);
  run_loops();
}

TEST(Sharing, PartsRunSideBySide) {
  std::latch all_begun(4);
  std::atomic<int> ended = 0;
  detail::parallel_parts(4, [&](int) {
    all_begun.arrive_and_wait();
    ++ended;
  });
  EXPECT_EQ(ended, 4);
}

TEST(Sharing, ALevelStartsWhenThoseBeforeItAreDone) {
  std::mt19937 random(1);
  std::vector<int> after;
  while (after.size() < 2000) after.insert(after.end(), 1 + random() % 6, static_cast<int>(after.size()));
  const auto run_levels = [&](int threads) {
    std::atomic<int> done = 0, early = 0;
    detail::parallel_levels(after, threads, [&](int task) {
      early += done < after[task] ? 1 : 0;
      ++done;
    });
    EXPECT_EQ(std::pair(done.load(), early.load()), std::pair(static_cast<int>(after.size()), 0));
  };
  for (const int threads : {1, 2, 5}) run_levels(threads);
  // With the pool taken, one thread has to run every lane.
  detail::parallel_parts(2, [&](int) { run_levels(4); });
}

TEST(Sharing, TheTightestLimitsOfTheControlGroupsCount) {
  const auto limits = [](const std::string& groups,
                         const std::vector<std::pair<std::string, std::string>>& files) {
    const Folder root;
    for (const char* folder :
         {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/cpu,cpuacct", "sys/fs/cgroup/memory"})
      std::filesystem::create_directories(root.path(folder));
    root.write("proc/self/cgroup", groups);
    for (const auto& [name, text] : files) root.write("sys/fs/cgroup/" + name, text);
    const detail::CgroupLimits found = detail::read_cgroup_limits(root.path());
    return std::pair(found.cores, found.bytes);
  };
  EXPECT_EQ(limits("0::/job/step\n", {{"job/cpu.max", "250000 100000\n"},
                                      {"job/step/cpu.max", "max 100000\n"},
                                      {"job/memory.max", "9000\n"},
                                      {"job/step/memory.max", "4096\n"}}),
            std::pair(2.5, 4096.0));
  EXPECT_EQ(
      limits("4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n", {{"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                                               {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                                               {"memory/memory.limit_in_bytes", "8192\n"}}),
      std::pair(0.5, 8192.0));
  EXPECT_EQ(limits("2:cpu,cpuacct:/\n0::/\n", {{"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                                               {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                               {"memory.max", "max\n"}}),
            std::pair(inf, inf));
  EXPECT_LE(Device("cpu").memory().limit, detail::cgroup_limits().bytes);
}

/// Whether the check holds in a forked child, within some seconds.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Sharing, AChildMakesWhatAnotherThreadWasMaking) {
  detail::watch_forks();
  const detail::Lazy<int> value;
  std::latch begun(1), forked(1);
  const std::jthread maker([&] {
    value.get([&] {
      begun.count_down();
      forked.wait();
      return 1;
    });
  });
  begun.wait();
  EXPECT_TRUE(holds_in_child([&] { return value.get([] { return 2; }) == 2; }));
  forked.count_down();
}

TEST(Sharing, AChildSolvesThoughAnotherThreadWasSolving) {
  const SparseMatrix<double> A = read_matrix<double>(Device("cpu"), "gallery:poisson2d:40");
  const Solver<double> shared(A);
  const auto solves = [&] {
    Vector<double> x;
    const Vector<double> b(Device("cpu"), A.rows(), 1.0);
    return Solver<double>(A, {.precond = Precond::amg}).solve(b, x).converged() &&
           shared.solve(2 * b, x).converged();
  };
  ASSERT_TRUE(solves());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) solves();
  });
  for (int round = 0; round < 30; ++round) ASSERT_TRUE(holds_in_child(solves));
}

TEST(Sharing, AutoPassesOverAGpuWithAnOldOpenCl) {
  const Folder folder;
  const std::string run = "CUDA_VISIBLE_DEVICES= SPARGO_DEVICE= LD_LIBRARY_PATH=" SPARGO_OLD_OPENCL " ";
  EXPECT_NE(shell(folder, run + "spargo devices").out.find("Old GPU, but it has OpenCL 1.1"),
            std::string::npos);
  const Finished named = shell(folder, run + "spargo solve gallery:poisson2d:3 --device opencl");
  EXPECT_TRUE(named.status == 2 && named.err.find("OpenCL 1.2 is needed") != std::string::npos) << named.err;
  std::vector<std::string> commands = {"spargo"};
#ifdef SPARGO_MPIEXEC
  commands.emplace_back(SPARGO_MPIEXEC " -n 2 spargo-mpi");
#endif
  for (const std::string& command : commands) {
    const Finished large =
        shell(folder, run + command + " solve gallery:poisson3d:70 --max-iters 0 --precond none");
    EXPECT_NE(large.out.find("device cpu"), std::string::npos) << large.err;
  }
}

}  // namespace
}  // namespace spargo::test
