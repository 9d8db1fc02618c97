#include "api/options.hpp"

#include "support.hpp"

namespace spargo::test {
namespace {

using api::OptionKind;

TEST(NamedOptions, ReachAnyDepth) {
  const Options options = api::options_from({{"precond", "block_jacobi"},
                                             {"rtol", std::int64_t{1}},
                                             {"schwarz.offsets", std::vector<std::int64_t>{0, 3}},
                                             {"schwarz.inner.precond", "amg"},
                                             {"schwarz.inner.amg.coarse_solver.ilut.match", false},
                                             {"schwarz.inner.amg.steps", std::int64_t{3}}});
  EXPECT_EQ(options.precond, Precond::block_jacobi);
  EXPECT_EQ(options.rtol, 1);
  EXPECT_EQ(options.schwarz.offsets.size(), 2);
  const Options inner = options.schwarz.inner.get();
  EXPECT_TRUE(inner.precond == Precond::amg && inner.amg.steps == 3 && inner.ilut.match);
  EXPECT_FALSE(inner.amg.coarse_solver.get().ilut.match);
  EXPECT_TRUE(options.amg.coarse_solver.empty());
}

TEST(NamedOptions, EachIsFoundByItsNameAndByItsFlag) {
  for (const std::string prefix : {"", "amg.coarse_solver.schwarz.inner."}) {
    for (const api::OptionInfo& option : api::list_options()) {
      const std::string name = prefix + option.name;
      EXPECT_EQ(api::find_option(name).value_or(api::OptionInfo()).name, name);
      EXPECT_EQ(api::find_option_by_flag(api::flag_of(name)).value_or(api::OptionInfo()).name, name);
      EXPECT_EQ(api::is_option_group(name), option.kind == OptionKind::inner_solver);
    }
    EXPECT_TRUE(api::is_option_group(prefix + "block_ilu"));
    EXPECT_FALSE(api::is_option_group(prefix + "block") || api::find_option(prefix + "ilut"));
  }
}

TEST(NamedOptions, BadOnesAreRefused) {
  std::string too_deep;
  for (int level = 0; level < 100000; ++level) too_deep += "schwarz.inner.";
  const std::tuple<std::string, api::OptionValue, const char*> cases[] = {
      {"ilut.fil", 1.0, "no option 'ilut.fil'"},
      {"schwarz.inner.tol", 1.0, "no option 'schwarz.inner.tol'"},
      {"schwarz.inner", "direct", "the options of a solver"},
      {"restart", 2.5, "a whole number"},
      {"amg.steps", std::int64_t{1} << 32, "32 bits"},
      {"schwarz.variant", "ras", "choose from auto, restricted, symmetric"},
      {too_deep + "rtol", 1.0, "nested over 32 deep"}};
  for (const auto& one : cases)
    EXPECT_TRUE(refuses(
        [&] {
          api::options_from({{std::get<0>(one), std::get<1>(one)}});
        },
        {std::get<2>(one)}));
  EXPECT_TRUE(refuses([&] { api::find_option(too_deep + "rtol"); }, {"nested"}));
}

}  // namespace
}  // namespace spargo::test
