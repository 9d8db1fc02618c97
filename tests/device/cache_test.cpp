// Each case runs in processes of its own, which have nothing compiled in memory.

#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(KernelCache);

TEST_P(KernelCache, OneKernel) { EXPECT_EQ(Vector<double>(device(), 3, 7.0).to_host(), std::vector(3, 7.0)); }

TEST_P(KernelCache, ServesManyProcessesAndSurvivesDamage) {
  if (device().name() == "cpu") GTEST_SKIP() << "the CPU compiles nothing";
  const Folder folder;
  const std::string child =
      std::string("SPARGO_LOG=info spargo-tests --gtest_filter='*OneKernel/") + GetParam() + "'";
  const auto compiles = [&](const std::string& line) {
    const Finished run = shell(folder, line);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    return run.err.find("compiled") != std::string::npos;
  };
  const std::string cached = "SPARGO_CACHE=. " + child;
  EXPECT_TRUE(compiles("seq 16 | xargs -P 16 -I{} env " + cached));
  EXPECT_EQ(folder.file_count(), 1U);
  EXPECT_FALSE(compiles(cached));
  EXPECT_TRUE(compiles("truncate -s -100 * && " + cached));
  EXPECT_FALSE(compiles(cached));
  EXPECT_TRUE(compiles("printf x >> $(ls) && " + cached));
  EXPECT_TRUE(compiles("SPARGO_CACHE=/dev/null/nowhere " + child));
  EXPECT_TRUE(
      compiles("SPARGO_CACHE=off SPARGO_DUMP=dump " + child + " && grep -q 'KERNEL void pass' dump/pass-*"));
}

}  // namespace
}  // namespace spargo::test
