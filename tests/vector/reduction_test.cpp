#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Reductions);

template <class T>
void check_all(const Device& device, int n, std::mt19937& random) {
  Values given = random_values(n, detail::is_complex_v<T>, random);
  for (Complex& z : given)
    z = !Integer<T> ? z : std::trunc(std::is_signed_v<T> ? 1e6 * z.real() : 1e6 * std::abs(z));
  const Vector<T> x(device, narrowed<T>(given));
  decltype(sum(x)) total(device), inner(device);
  decltype(mean(x)) average(device);
  decltype(norm1(x)) first(device), squares(device);
  decltype(norm2(x)) second(device);
  decltype(norm_inf(x)) largest(device);
  Scalar<std::int64_t> at(device);
  Scalar<int> zero(device);
  Scalar<T> least(device), most(device);
  Group group;
  group.sum(total, x)
      .dot(inner, x, x)
      .mean(average, x)
      .norm1(first, x)
      .squared_norm(squares, x)
      .norm2(second, x);
  group.norm_inf(largest, x).argmax_abs(at, x).all_zero(zero, x);
  if constexpr (!detail::is_complex_v<T>) group.min(least, x).max(most, x);
  group.run();

  Complex sum = 0;
  double magnitudes = 0, squared = 0;
  for (const Complex& z : given) sum += z, magnitudes += std::abs(z), squared += std::norm(z);
  const auto top = std::max_element(given.begin(), given.end(),
                                    [](Complex a, Complex b) { return std::abs(a) < std::abs(b); });
  const double tolerance = sizeof(second.get()) == 4 ? 1e-5 : 1e-12;
  const auto value = [](const auto& scalar) { return widened(std::vector{scalar.get()})[0]; };
  EXPECT_TRUE(
      near({value(total), value(average) * double(n), value(first)}, {sum, sum, magnitudes}, tolerance));
  EXPECT_TRUE(near({value(inner), value(squares), std::norm(value(second))}, Values(3, squared), tolerance));
  EXPECT_TRUE(
      near({value(largest), std::abs(given.at(at.get()))}, Values(2, std::abs(*top)), tolerance / 10));
  EXPECT_EQ(zero.get(), 0);
  if constexpr (!detail::is_complex_v<T>) {
    const std::vector<T> values = x.to_host();
    EXPECT_EQ(at.get(), top - given.begin());
    EXPECT_EQ(least.get(), *std::min_element(values.begin(), values.end()));
    EXPECT_EQ(most.get(), *std::max_element(values.begin(), values.end()));
  }
}

TEST_P(Reductions, MatchSerialLoopsInEveryType) {
  std::mt19937 random(2);
  const auto check = [&]<class T>() {
    for (const int n : {1, 77, 1030, 400'003}) check_all<T>(device(), n, random);
  };
  for_each_type(check);
  for_each_integer(check);
}

TEST_P(Reductions, NanWinsAndTheFirstOfATie) {
  const Vector<double> x(device(), {2, nan, 7}), tie(device(), {7, 2, 7});
  for (const Scalar<double>& result : {max(x), min(x), norm_inf(x)}) EXPECT_TRUE(std::isnan(result.get()));
  EXPECT_EQ(argmax_abs(x).get(), 1);
  EXPECT_EQ(argmax_abs(tie).get(), 0);
  Vector<double> many(device(), 500'000);
  EXPECT_EQ(argmax_abs(many).get(), 0);
  EXPECT_EQ(all_zero(many).get(), 1);
  many.slice(499'990, 300, -1001) = -3;
  EXPECT_EQ(argmax_abs(many).get(), 499'990 - 299 * 1001);
  many.range(17, 18) = inf;
  many.slice(300'000, 3, 50'000) = nan;
  EXPECT_EQ(argmax_abs(many).get(), 300'000);
  EXPECT_TRUE(std::isnan(max(many).get()));
  EXPECT_EQ(all_zero(many).get(), 0);
}

TEST_P(Reductions, OfNothing) {
  const Vector<double> x(device(), 0);
  for (const Scalar<double>& result : {sum(x), dot(x, x), norm1(x), norm2(x), norm_inf(x), squared_norm(x)})
    EXPECT_EQ(result.get(), 0);
  EXPECT_EQ(all_zero(x).get(), 1);
  EXPECT_TRUE(refuses([&] { mean(x); }, {"length 0", "mean"}));
  EXPECT_TRUE(refuses([&] { min(x); }, {"length 0", "minimum"}));
  EXPECT_TRUE(refuses([&] { max(x); }, {"length 0", "maximum"}));
  EXPECT_TRUE(refuses([&] { argmax_abs(x); }, {"length 0", "largest magnitude"}));
}

TEST_P(Reductions, IntegersAreSummedIn64Bits) {
  const Vector<std::int32_t> x(device(), 3, INT32_MAX);
  EXPECT_EQ(sum(x).get(), 3 * std::int64_t{INT32_MAX});
  EXPECT_EQ(dot(x.range(0, 2), x.range(1, 3)).get(), 2 * std::int64_t{INT32_MAX} * INT32_MAX);
}

TEST_P(Reductions, TheBitsDependOnNeitherAlignmentNorStride) {
  constexpr int n = 200'001;
  Vector<float> room(device(), 2 * n + 1);
  std::mt19937 random(3);
  const Vector<float> x = exp(8 * Vector<float>(device(), narrowed<float>(random_values(n, false, random))));
  for (const auto& [first, stride] : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
    room.slice(first, n, stride) = x;
    EXPECT_EQ(sum(room.slice(first, n, stride)).get(), sum(x).get());
  }
}

TEST_P(Reductions, OneVectorAgainstMany) {
  std::mt19937 random(4);
  const Values given = random_values(3000, true, random);
  const Vector<Complex> x(device(), given);
  std::vector<Vector<Complex>> others;
  Values wanted;
  for (int k = 0; k < 18; ++k) {
    const Values other = random_values(3000, true, random);
    others.emplace_back(device(), other);
    wanted.push_back(std::inner_product(other.begin(), other.end(), given.begin(), Complex(), std::plus(),
                                        [](Complex a, Complex b) { return std::conj(a) * b; }));
  }
  EXPECT_TRUE(near(dots(others, x).to_host(), wanted, 1e-13));
  EXPECT_EQ(dots(std::span(others).first(0), x).size(), 0);
}

}  // namespace
}  // namespace spargo::test
