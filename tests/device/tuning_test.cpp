#include "core/log.hpp"
#include "device/backend.hpp"
#include "support.hpp"

#include <nlohmann/json.hpp>

namespace spargo::test {
namespace {

using detail::family_tuning, detail::Hardware, detail::store_tuning, detail::stored_tuning, detail::Tuning;

ON_EVERY_DEVICE(Tunings);

TEST(Families, AnUnknownDeviceGetsGroupsThatItCanRun) {
  const DeviceInfo info{.name = "opencl:3", .description = "Some future GPU", .gpu = true};
  const Tuning tuning = family_tuning(Hardware{info, false, 48});
  EXPECT_EQ(tuning.family, "unknown GPU");
  EXPECT_EQ(tuning.group_size, 32);
  EXPECT_EQ(tuning.map_group_size, 32);
}

TEST_P(Tunings, NoChoiceChangesABit) {
  detail::Context& context = detail::Access::queue(device())->context();
  const Tuning before = context.capabilities().tuning;
  std::mt19937 random(1);
  const Vector<float> y(device(), narrowed<float>(random_values(700'001, false, random)));
  const auto results = [&] {
    Vector<float> x(device(), y.size() + 1);
    x.range(1, x.size()) = y / 3 + y * y;
    x.range(0, 1) = sum(x);
    return x.to_host();
  };
  const std::vector<float> wanted = results();
  for (const detail::Knob& knob : knobs_for(context.hardware())) {
    for (const int choice : {knob.choices.front(), knob.choices.back()}) {
      Tuning tuning = before;
      tuning.*knob.member = choice;
      context.try_tuning(tuning);
      EXPECT_EQ(results(), wanted) << knob.name << ' ' << choice;
    }
  }
  context.try_tuning(before);
}

TEST(Families, AStoredEntryComesBackUnlessItIsOutOfRange) {
  const Folder folder;
  const std::string cache = detail::environment("SPARGO_CACHE");
  setenv("SPARGO_CACHE", folder.path().c_str(), 1);
  const DeviceInfo info{.name = "cuda:0", .description = "NVIDIA X", .gpu = true},
      other{.name = "cuda:0", .description = "NVIDIA Y", .gpu = true};
  const Tuning usual = family_tuning({info, false, 1024});
  store_tuning({info, false, 1024}, {.map_group_size = 64, .map_bytes = 1000});
  EXPECT_EQ(stored_tuning({info, false, 1024}).map_group_size, 64);
  EXPECT_EQ(stored_tuning({info, false, 1024}).map_bytes, usual.map_bytes);
  EXPECT_EQ(stored_tuning({other, false, 1024}).map_group_size, usual.map_group_size);
  setenv("SPARGO_CACHE", cache.c_str(), 1);
}

TEST(TuneCommand, StoresAnEntryThatClearingTheKernelsKeeps) {
  const Folder folder;
  const Finished tuned = shell(folder, "SPARGO_CACHE=. spargo tune --device cpu --json");
  ASSERT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_GE(nlohmann::json::parse(tuned.out)["parameters"]["streaming_megabytes"]["speedup"], 1.0);
  folder.write("0123456789abcdef", "a kernel");
  folder.write("notes.txt", "someone's own file");
  EXPECT_EQ(shell(folder, "SPARGO_CACHE=. spargo cache clear && ls tuning-* notes.txt | wc -l").out,
            ".: 0 kernels, 0.0 MB\n2\n");
  const Finished off = shell(folder, "SPARGO_CACHE=off spargo tune --device cpu");
  EXPECT_EQ(off.status, 2);
  EXPECT_NE(off.err.find("the cache is off"), std::string::npos);
}

TEST_P(Tunings, AWarmedCacheLeavesASolveNothingToCompile) {
  if (device().name() == "cpu") GTEST_SKIP() << "the CPU compiles nothing";
  const Folder folder;
  const std::string where = std::string(" gallery:poisson2d:12 --device ") + GetParam();
  const Finished warmed = shell(
      folder, "export SPARGO_CACHE=kept; spargo cache warm" + where + " >/dev/null && spargo cache --json");
  ASSERT_EQ(warmed.status, 0) << warmed.err;
  EXPECT_GT(nlohmann::json::parse(warmed.out)["kernels"], 10);
  const Finished solved = shell(
      folder, "export SPARGO_CACHE=kept SPARGO_LOG=info; for m in auto gmres; do spargo solve --method $m" +
                  where + "; done");
  EXPECT_EQ(solved.status, 0);
  EXPECT_EQ(solved.err.find("compiled"), std::string::npos) << solved.err;
}

}  // namespace
}  // namespace spargo::test
