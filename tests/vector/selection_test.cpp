#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Selections);

using List = std::vector<double>;

TEST_P(Selections, TakeIndicesAndValuesFromTheHostOrTheDevice) {
  Vector<double> x(device(), {10, 11, 12, 13});
  const Vector<std::uint32_t> ids(device(), {3, 0, 3});
  EXPECT_EQ(gather(x, {2, 2, 0}).to_host(), (List{12, 12, 10}));
  EXPECT_EQ((gather(x.slice(3, 4, -1), ids) + 1).to_host(), (List{11, 14, 11}));
  EXPECT_EQ(gather(gather(x * 2, ids), ids / 3).to_host(), (List{20, 26, 20}));
  scatter(x, ids, List{1, 2, 3});
  EXPECT_EQ(x.to_host(), (List{2, 11, 12, 3}));
  scatter(x, ids, 0.5, Scatter::add);
  EXPECT_EQ(x.to_host(), (List{2.5, 11, 12, 4}));
  scatter(x, std::vector{1, 2, 3, 0}, x);
  x = gather(x, {1, 0, 3, 2});
  EXPECT_EQ(x.to_host(), (List{2.5, 4, 12, 11}));
  scatter(x, std::vector<int>(), List());
  EXPECT_EQ(gather(x, std::vector<int>()).size(), 0);
}

TEST_P(Selections, MatchASerialLoopHoweverOftenPositionsRepeat) {
  const auto check = [&]<class T>() {
    std::mt19937 random(1);
    for (const auto& [count, length] : {std::pair{1, 1}, {300, 100'000}, {5000, 700}, {70'000, 3}}) {
      std::vector<std::int64_t> ids(count);
      std::vector<T> values(count), added(length, 1), inserted(length, 1);
      for (int k = 0; k < count; ++k) {
        ids[k] = static_cast<std::int64_t>(random() % length);
        added[ids[k]] += inserted[ids[k]] = values[k] = static_cast<T>(random() % 100);
      }
      const Selection selection(device(), ids, length);
      Vector<T> x(device(), length, 1), y = x;
      scatter(x, selection, values, Scatter::add);
      scatter(y, selection, values);
      EXPECT_EQ(x.to_host(), added);
      EXPECT_EQ(y.to_host(), inserted);
    }
  };
  check.operator()<std::complex<float>>();
  check.operator()<std::int32_t>();
}

TEST_P(Selections, BadIndicesAreRefusedBeforeAnythingIsWritten) {
  Vector<double> x(device(), {1, 2, 3});
  EXPECT_TRUE(refuses([&] { scatter(x, {0, 3}, 9.0); }, {"position 1 is 3", "length 3"}));
  EXPECT_TRUE(refuses([&] { gather(x, Vector<int>(device(), {0, 1, -1})); }, {"position 2 is -1"}));
  EXPECT_TRUE(refuses([&] { gather(x, std::vector{UINT64_MAX}); }, {"18446744073709551615"}));
  EXPECT_TRUE(refuses([&] { scatter(x, {0, 1}, List{1}); }, {"2 positions", "1 values"}));
  EXPECT_TRUE(refuses([&] { gather(x, Selection(device(), {0}, 4)); }, {"length 4", "3"}));
  EXPECT_EQ(x.to_host(), (List{1, 2, 3}));
}

}  // namespace
}  // namespace spargo::test
