#include "support.hpp"

#include <iomanip>
#include <numeric>
#include <sstream>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Views);

using List = std::vector<double>;

TEST_P(Views, ServeOnEitherSideAndNest) {
  Vector<double> x(device(), {0, 1, 2, 3, 4, 5, 6, 7});
  auto odd = x.slice(1, 4, 2);
  odd *= 10;
  odd.slice(3, 2, -2).from_host(List{-7, -3});
  x.entry(0) = x.entry(5);
  x.entry(0) += 1;
  EXPECT_EQ((x.entry(0) - sum(odd)).get(), 1);
  EXPECT_EQ(x.to_host(), (List{51, 10, 2, -3, 4, 50, 6, -7}));
  EXPECT_EQ(std::as_const(x).slice(7, 3, -3).to_host(), (List{-7, 4, 10}));
  static_assert(!std::is_assignable_v<decltype(std::as_const(x).range(0, 1)), double>);
  static_assert(!std::is_assignable_v<decltype(x + x), Expression<double>>);
  EXPECT_EQ(x.range(8, 8).size(), 0);

  auto again = odd;
  x = Vector<double>(device(), 8, 1.0);
  EXPECT_EQ(again.to_host(), List(4, 1));
}

TEST_P(Views, AnOverlappingRightSideIsReadFirst) {
  constexpr int n = 100'000;
  List wanted(n);
  std::iota(wanted.begin(), wanted.end(), 0);
  Vector<double> x(device(), wanted);
  x.range(1, n) = x.range(0, n - 1);
  std::copy_backward(wanted.begin(), wanted.end() - 1, wanted.end());
  x = x.slice(n - 1, n, -1);
  std::reverse(wanted.begin(), wanted.end());
  x /= x.entry(0);
  for (double& value : wanted) value /= n - 2;
  EXPECT_EQ(x.to_host(), wanted);
}

TEST_P(Views, ServeInProductsAndSolves) {
  const auto S = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  Vector<double> both(device(), {1, nan, 2, nan});
  both.slice(1, 2, 2) = S * both.slice(0, 2, 2);
  EXPECT_EQ(both.to_host(), (List{1, 6, 2, 7}));
  both.slice(0, 2, 2).fill(0);
  EXPECT_TRUE(Solver<double>(S).solve(both.slice(1, 2, 2), both.slice(0, 2, 2)).converged());
  EXPECT_TRUE(near(widened(both), {1, 6, 2, 7}, 1e-12));
}

TEST_P(Views, EntriesThatDoNotExistAreRefused) {
  Vector<double> x(device(), 5);
  EXPECT_TRUE(refuses([&] { x.range(3, 6); }, {"length 5", "3 entries from position 3"}));
  EXPECT_TRUE(refuses([&] { x.range(3, 2); }, {"-1 entries"}));
  EXPECT_TRUE(refuses([&] { x.slice(1, 3, -1); }, {"stride -1"}));
  EXPECT_TRUE(refuses([&] { x.slice(0, 5, INT64_MAX / 2 + 1); }, {"length 5"}));
  EXPECT_TRUE(refuses([&] { x.slice(0, 2, 0); }, {"stride"}));
  EXPECT_TRUE(refuses([&] { x.entry(5); }, {"position 5"}));
  EXPECT_TRUE(refuses([&] { x.range(0, 0) = x; }, {"5", "0"}));
}

TEST_P(Views, ResizeKeepsWhatFits) {
  Vector<double> x(device(), {1, 2, 3});
  const auto old = x.range(0, 3);
  x.resize(1000);
  EXPECT_EQ(x.range(0, 5).to_host(), (List{1, 2, 3, 0, 0}));
  EXPECT_GE(x.bytes(), 8000);
  EXPECT_LT(x.bytes(), 11000);  // The pool may give a free block that is a quarter larger.
  x.resize(2);
  x.resize(4, Init::none);
  x.range(2, 4).fill(9);
  EXPECT_EQ(x.to_host(), (List{1, 2, 9, 9}));
  EXPECT_EQ(old.to_host(), (List{1, 2, 3}));
  EXPECT_TRUE(refuses([&] { x.resize(-1); }, {"negative"}));
  EXPECT_TRUE(refuses([&] { x.resize(INT64_MAX / 16); }, {"out of memory"}));
  EXPECT_EQ(x.size(), 4);
  EXPECT_EQ(Vector<double>().bytes(), 0);
}

TEST_P(Views, CopyBetweenDevices) {
  Vector<double> on_host(Device("cpu"), {1, 2, 3, 4});
  Vector<double> x = on_host.slice(3, 4, -1).to(device());
  EXPECT_EQ(x.device(), device());
  on_host.slice(0, 2, 2).copy_from(x.slice(0, 2, 3));
  EXPECT_EQ(on_host.to_host(), (List{4, 2, 1, 4}));
  EXPECT_EQ(x.to(Device("cpu")).to_host(), (List{4, 3, 2, 1}));
  EXPECT_TRUE(refuses([&] { x.range(0, 3).copy_from(on_host); }, {"4", "3"}));
}

TEST_P(Views, Print) {
  Vector<double> x(device(), {1.5, -200.126});
  std::ostringstream out;
  x.print(out, 2, Notation::fixed);
  x.range(1, 2).print(out, 1, Notation::scientific);
  out << std::setw(4) << Vector<int>(device(), {1, -2}) << Vector<Complex>(device(), {{0.5, 2}})
      << Vector<float>() << 0.25 << x.entry(0) << -x.range(0, 1);
  EXPECT_EQ(out.str(), "[1.50, -200.13][-2.0e+02][   1,   -2][(0.5,2)][]0.251.5[-1.5]");
}

}  // namespace
}  // namespace spargo::test
