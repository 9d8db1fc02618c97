#include "dual/duals.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(DualFormulas);

template <class T>
DynamicDual<T> entry_of(const Parts& parts, std::size_t i) {
  Values column;
  for (const Values& part : parts) column.push_back(part[i]);
  std::vector<T> numbers = narrowed<T>(column);
  return DualRef<T>(numbers.data(), static_cast<int>(parts.size()) - 1);
}

/// The reference is the scalars, entry by entry.
template <class T, class Function>
void check(const Device& device, int tangents, const char* name, const Function& function) {
  std::mt19937 random(2);
  Parts a = random_parts(77, tangents, detail::is_complex_v<T>, random),
        b = random_parts(77, tangents, detail::is_complex_v<T>, random), wanted(1 + tangents);
  for (Parts* parts : {&a, &b})
    for (Complex& value : (*parts)[0]) value = value / 4.0 + 0.5;
  for (std::size_t i = 0; i < 77; ++i) {
    const Values result = parts_of(function(entry_of<T>(a, i), entry_of<T>(b, i)));
    for (int c = 0; c <= tangents; ++c) wanted[c].push_back(result[c]);
  }
  const DualVector<T> found = function(dual_vector<T>(device, a), dual_vector<T>(device, b));
  EXPECT_TRUE(all_near(parts_of(found), wanted, 200 * epsilon<T>)) << name;
}

#define CHECK(T, tangents, formula) \
  check<T>(device(), tangents, #formula, [](const auto& x, const auto& y) { return formula; })

TEST_P(DualFormulas, EveryRuleAgreesWithTheScalars) {
  CHECK(double, 2, (2 - x) * -y + x / y - 3 / x + sqrt(x) * exp(y) + log(x) + log10(y));
  CHECK(double, 1, sin(x) + cos(y) + tan(x) + asin(y) + acos(x) + atan(y) + sinh(x) + cosh(y) + tanh(x));
  CHECK(double, 2, pow(x, y) + pow(x, 3) + pow(2, y) + abs(x - y) + floor(9 * x) + ceil(9 * y));
  CHECK(float, 3, min(x, y) + 2 * max(x, y) + where(x < y, x * y, 1) + max(x, 0.5F));
  CHECK(Complex, 1, conj(x) * exp(y) / x);
  CHECK(double, 37, x* y);
}

TEST_P(DualFormulas, ComplexPartsVaryWithARealParameter) {
  const DualVector<Complex> z = dual_vector<Complex>(device(), {{{3, 4}}, {{1, 2}}});
  EXPECT_TRUE(
      all_near(parts_of(DualVector<double>(abs(z) + 10 * real(z) + 100 * imag(z))), {{435}, {212.2}}, 1e-15));
  EXPECT_TRUE(near(parts_of(norm2(z).get()), {5, 2.2}, 1e-15));
  EXPECT_TRUE(near(parts_of(dot(z, z).get()), {25, 22}, 1e-15));
}

TEST_P(DualFormulas, TheEdgeCases) {
  DualVector<double> x = dual_vector<double>(device(), {{0, -2}, {0, 1}, {1, 0}});
  EXPECT_EQ(parts_of(DualVector<double>(sqrt(x.range(0, 1)))), (Parts{{0}, {0}, {inf}}));
  const DualVector<double> powers(Vector<double>(device(), {1, 3}), 2);
  EXPECT_TRUE(all_near(parts_of(DualVector<double>(pow(x, powers))), {{0, -8}, {0, 12}, {1, 0}}, 1e-15));

  DualVector<double> a = dual_vector<double>(device(), {{3}, {1}});
  a = a - 4 * a;
  EXPECT_EQ(parts_of(a), (Parts{{-9}, {-3}}));
  a *= a;
  EXPECT_EQ(parts_of(a), (Parts{{81}, {54}}));
  a = a * a.tangent(0);
  EXPECT_EQ(parts_of(a), (Parts{{81 * 54}, {54 * 54}}));
  EXPECT_TRUE(refuses([&] { x + DualVector<double>(device(), 2, 3); }, {"tangents differ", "2 and 3"}));
  EXPECT_TRUE(refuses([&] { x = DualVector<double>(device(), 2, 3); }, {"tangents differ"}));
  EXPECT_TRUE(refuses([&] { x = DualVector<double>(device(), 5, 2); }, {"5", "2"}));
  EXPECT_TRUE(refuses([&] { x.tangent(2); }, {"no tangent 2"}));
  EXPECT_TRUE(refuses([&] { DualVector<double>(device(), 2, -1); }, {"tangents", "-1"}));
  x = DualVector<double>(device(), 2, 0) + 5;
  EXPECT_EQ(parts_of(x), (Parts{{5, 5}, {0, 0}, {0, 0}}));
}

TEST_P(DualFormulas, ViewsConstantsAndTheFlatLayout) {
  DualVector<double> x = dual_vector<double>(device(), {{1, 2, 3, 4}, {10, 20, 30, 40}});
  x.range(1, 4) = x.range(0, 3) * Dual<double, 1>(2, {1});
  EXPECT_EQ(parts_of(x), (Parts{{1, 2, 4, 6}, {10, 21, 42, 63}}));
  x.slice(0, 2, 2) += Vector<double>(device(), {7, 8}) * x.entry(0);
  const FlatView<double> flat = x.flat();
  const std::vector<double> numbers = flat.numbers.to_host();
  EXPECT_EQ(numbers[2 * flat.entry_stride], 12);
  EXPECT_EQ(numbers[2 * flat.entry_stride + flat.part_stride], 122);
  if (device().name() != "cpu") return;
  native_span(x)[3] *= native_span(x)[1];
  EXPECT_EQ(parts_of(x), (Parts{{8, 2, 12, 12}, {80, 21, 122, 252}}));
}

TEST_P(DualFormulas, GatheringAndScatteringCarryTheTangents) {
  DualVector<double> x = dual_vector<double>(device(), {{1, 2, 3}, {10, 20, 30}});
  const Selection at(device(), std::vector{2, 0, 2}, 3);
  const DualVector<double> taken = gather(x, at);
  EXPECT_EQ(parts_of(taken), (Parts{{3, 1, 3}, {30, 10, 30}}));
  scatter(x, at, taken, Scatter::add);
  EXPECT_EQ(parts_of(x), (Parts{{2, 2, 9}, {20, 20, 90}}));
  x = gather(x, at) * x;
  EXPECT_EQ(parts_of(x), (Parts{{18, 4, 81}, {360, 80, 1620}}));
  scatter(x, at, 1.0);
  EXPECT_EQ(parts_of(x), (Parts{{1, 4, 1}, {0, 80, 0}}));
}

TEST_P(DualFormulas, ReductionsAgreeWithCentralDifferences) {
  std::mt19937 random(3);
  const DualVector<double> x = dual_vector<double>(device(), random_parts(300, 2, false, random));
  const auto check = [&](const auto& reduce) {
    const auto at = [&](int k, double step) {
      return reduce(Vector<double>(x.value() + step * x.tangent(k))).get();
    };
    const Values wanted = {at(0, 0), (at(0, 1e-6) - at(0, -1e-6)) / 2e-6,
                           (at(1, 1e-6) - at(1, -1e-6)) / 2e-6};
    return near(parts_of(reduce(x).get()), wanted, 1e-7);
  };
  EXPECT_TRUE(check([](const auto& v) { return dot(v, v * v); }));
  EXPECT_TRUE(check([](const auto& v) { return mean(v); }));
  EXPECT_TRUE(check([](const auto& v) { return norm1(v); }));
  EXPECT_TRUE(check([](const auto& v) { return norm2(v); }));
  EXPECT_TRUE(check([](const auto& v) { return squared_norm(v); }));
  const DualVector<double> tied = dual_vector<double>(device(), {{1, -4, 1, -4}, {5, 6, 7, 8}});
  EXPECT_EQ(parts_of(max(tied).get()), (Values{1, 5}));
  EXPECT_EQ(parts_of(min(tied).get()), (Values{-4, 6}));
  EXPECT_EQ(parts_of(norm_inf(tied).get()), (Values{4, -6}));
  EXPECT_TRUE(near(parts_of(norm2(x / norm2(x)).get()), {1, 0, 0}, 1e-14));
  EXPECT_EQ(parts_of(norm2(DualVector<double>(device(), 0, 1)).get()), (Values{0, 0}));
}

}  // namespace
}  // namespace spargo::test
