#include "device/cuda/nvrtc.hpp"

#include "core/log.hpp"
#include "core/threads.hpp"
#include "kernels/source.hpp"
#include "support.hpp"

#include <fstream>
#include <set>
#include <sstream>

namespace spargo::test {
namespace {

using detail::cuda::Compiler;

std::optional<Compiler> compiler_for(int architecture) {
  try {
    return Compiler(architecture, 99);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string cuda_source(const std::string& body) { return detail::prelude(detail::Dialect::cuda, {}) + body; }

TEST(Nvrtc, GivesACubinOrPtxForANewerGpuAndQuotesErrors) {
  const auto known = compiler_for(90), newer = compiler_for(990);
  if (!known) GTEST_SKIP() << "NVRTC is not installed";
  const std::string source = cuda_source("KERNEL void one(OUT(f32) x) { x[GLOBAL_ID] = 1; }");
  EXPECT_TRUE(known->compile(source).starts_with("\177ELF"));
  EXPECT_NE(newer->compile(source).find(".entry one"), std::string::npos);
  EXPECT_TRUE(refuses([&] { known->compile("no_such_type x;"); }, {"no_such_type"}));
  EXPECT_TRUE(refuses([] { return Compiler(20, 99); }, {"sm_20"}));
}

TEST(DumpedKernels, CompileAsCuda) {
  const auto compiler = compiler_for(90);
  if (!compiler) GTEST_SKIP() << "NVRTC is not installed";
  const std::string folder = detail::environment("SPARGO_DUMP");
  if (!std::filesystem::exists(folder))
    GTEST_SKIP() << "no kernels were dumped; run the OpenCL tests through ctest";
  std::set<std::string> distinct;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    const std::size_t body = text.str().find(detail::end_of_prelude);
    ASSERT_NE(body, std::string::npos) << entry.path();
    distinct.insert(text.str().substr(body));
  }
  const std::vector<std::string> bodies(distinct.begin(), distinct.end());
  const auto to_ptx = compiler_for(990);
  detail::parallel_tasks(std::ssize(bodies), [&](std::int64_t k) {
    // A load through the read-only cache may be moved above the wait for the launch before. Most passes are
    // alike.
    const bool starts_early = bodies[k].find("FOLLOW_PREVIOUS") != std::string::npos;
    if (starts_early && (k % 16 == 0 || bodies[k].find("void pass(") == std::string::npos)) {
      const std::string ptx = to_ptx->compile(cuda_source(bodies[k]));
      const bool has_tables =
          ptx.find("__cudart_") != std::string::npos;  // Those of sin and cos never change.
      EXPECT_TRUE(has_tables || ptx.find("ld.global.nc") == std::string::npos) << bodies[k];
    }
    EXPECT_TRUE(compiler->compile(cuda_source(bodies[k])).starts_with("\177ELF"));
  });
}

}  // namespace
}  // namespace spargo::test
