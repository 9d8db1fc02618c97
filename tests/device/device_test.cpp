#include "device/array.hpp"
#include "support.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Devices);

TEST(DeviceNames, AreCheckedAndListed) {
  for (const char* name : {"gpu", "", "cuda:x", "cpu:-1", "opencl:"})
    EXPECT_TRUE(refuses([&] { return Device(name); }, {"no device", "choose from"})) << name;
  EXPECT_TRUE(refuses([] { return Device("cpu:1"); }, {"cpu:1", "last one"}));
  for (const DeviceInfo& info : devices()) {
    EXPECT_FALSE(info.description.empty());
    if (!info.available) continue;
    EXPECT_EQ(Device(info.name).name(), info.name);
  }
}

TEST_P(Devices, OneNameIsOneDevice) {
  EXPECT_EQ(Device(device().name()), device());
  EXPECT_NE(device().on(Stream(device())), device());
}

TEST_P(Devices, WorkFollowsItsOperandsAcrossStreams) {
  const Device other = device().on(Stream(device()));
  constexpr int n = 1 << 20, steps = 20;
  Vector<double> x(device(), n), y(other, n);
  for (int step = 0; step < steps; ++step) {
    x += 1.0;
    y += x;
    y += Vector<double>(device(), n,
                        1.0);  // Freed, and reused by the next step, while `other` may still read it.
    const Vector<double> overwrite(device(), n, nan);
  }
  EXPECT_EQ(y.device(), other);
  const Event done = other.record();
  device().wait_for(done);
  done.wait();
  EXPECT_TRUE(done.ready());
  EXPECT_EQ(y.to_host(), std::vector<double>(n, steps * (steps + 3) / 2.0));
}

TEST_P(Devices, OperandsOnTwoDevicesAreRefused) {
  if (device().name() == "cpu") GTEST_SKIP() << "it needs a second device";
  const Device cpu("cpu");
  Vector<double> here(device(), 2), there(cpu, 2);
  EXPECT_TRUE(refuses([&] { here = here + there; }, {"cpu", device().name()}));
  EXPECT_TRUE(refuses([&] { here = there; }, {"cpu", device().name()}));
  EXPECT_TRUE(refuses([&] { return device().on(Stream(cpu)); }, {"cpu", device().name()}));
  const Event done = device().record();
  cpu.wait_for(done);
  EXPECT_TRUE(done.ready());
}

TEST_P(Devices, ThePoolReusesAndReturnsMemory) {
  device().trim_memory();
  const MemoryUse before = device().memory();
  detail::Pool& pool = detail::Access::queue(device())->context().pool();
  const std::size_t allocations = pool.device_allocations();
  for (int turn = 0; turn < 5; ++turn) {
    const Vector<double> x(device(), 1 << 16);
    EXPECT_EQ(device().memory().in_use, before.in_use + (8 << 16));
  }
  EXPECT_EQ(pool.device_allocations(), allocations + 1);
  EXPECT_EQ(device().memory().held, before.held + (8 << 16));
  device().trim_memory();
  EXPECT_EQ(device().memory().held, before.held);
}

TEST_P(Devices, AFailedAllocationLeavesEverythingUsable) {
  EXPECT_THROW(Vector<double>(device(), std::int64_t{1} << 50), OutOfMemory);
  EXPECT_THROW(Vector<double>(device(), std::int64_t{1} << 62), OutOfMemory);
  EXPECT_TRUE(refuses([&] { return Vector<double>(device(), -1); }, {"-1"}));

  std::mt19937 random(1);
  const Triplets matrix = random_system(500, false, true, random);
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Vector<double> b(device(), 500, 1.0);
  Vector<double> x(device(), 500);
  std::optional<Solver<double>> solver;
  const MemoryUse before = device().memory();
  int failures = 0;
  for (std::size_t room = 0;; room += 1024) {
    device().set_memory_limit(before.in_use + room);
    try {
      if (!solver) solver.emplace(A);
      EXPECT_TRUE(solver->solve(b, x).converged());
      break;
    } catch (const OutOfMemory&) {
      ++failures;
    }
  }
  device().set_memory_limit(before.limit);
  EXPECT_GT(failures, 20);
  EXPECT_LT(matrix.relative_residual(widened(b), widened(x)), 1e-8);
}

TEST_P(Devices, AForkedChildSolvesOnTheCpuAndIsToldToSpawn) {
  const auto solves_on = [](const Device& where) {
    const SparseMatrix<double> A = read_matrix<double>(where, "gallery:poisson3d:24");
    Vector<double> x;
    return Solver<double>(A).solve(Vector<double>(where, A.rows(), 1.0), x).converged();
  };
  ASSERT_TRUE(solves_on(Device("cpu")));
  std::optional<Vector<double>> inherited(std::in_place, device(), 8, 1.0);
  device().synchronize();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool advised = device().name() == "cpu" || refuses([&] { *inherited += 1.0; }, {"spawn"});
    inherited.reset();
    _exit(advised && solves_on(Device("cpu")) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_P(Devices, AGlobalVectorMayOutliveMain) {
  const Finished run =
      shell(Folder(), "env -u POCL_WORK_GROUP_SPECIALIZATION POCL_CACHE_DIR=$PWD SPARGO_DEVICE=" +
                          std::string(GetParam()) + " spargo-test-global-vector");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out + run.err, "");
}

}  // namespace
}  // namespace spargo::test
