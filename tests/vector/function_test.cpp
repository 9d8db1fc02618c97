#include "support.hpp"

#include <deque>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Functions);

/// Formulas that run as one group, so that a device compiles few kernels.
template <class T>
class Checks {
 public:
  template <class X>
  void expect(const char* name, const X& formula, std::vector<T> wanted) {
    Check& check = checks_.emplace_back(Check{name, {}, std::move(wanted)});
    group_.assign(check.found, formula);
  }

  void run(double tolerance = 0) {
    group_.run();
    for (const auto& [name, vector, wanted] : checks_) {
      const std::vector<T> found = vector.to_host();
      ASSERT_EQ(found.size(), wanted.size());
      for (std::size_t i = 0; i < found.size(); ++i) {
        bool agrees = found[i] == wanted[i];
        if constexpr (Value<T>)
          agrees |= std::abs(found[i] - wanted[i]) <= tolerance * std::abs(wanted[i]) ||
                    (std::isnan(std::abs(found[i])) && std::isnan(std::abs(wanted[i])));
        ASSERT_TRUE(agrees) << name << " at " << i << " is " << found[i] << ", not " << wanted[i];
      }
    }
  }

 private:
  struct Check {
    const char* name;
    Vector<T> found;
    std::vector<T> wanted;
  };
  std::deque<Check> checks_;
  Group group_;
};

TEST_P(Functions, MatchTheStandardLibraryAlsoOnBranchCuts) {
  for_each_type([&]<class T>() {
    std::mt19937 random(1);
    Values given = random_values(600, true, random);
    for (Complex& z : given) z *= 3;
    for (const Complex z : Values{{-2, 0.0},
                                  {-2, -0.0},
                                  {2, 0.0},
                                  {2, -0.0},
                                  {0.0, 2},
                                  {-0.0, 2},
                                  {1, 1e-4},
                                  {1e-9, 1e-9},
                                  {25, 1}})
      given.push_back(z);
    const std::vector<T> values = narrowed<T>(given);
    const Vector<T> x(device(), values);
    const auto each = [&](const auto& function) {
      std::vector<T> results;
      results.reserve(values.size());
      for (const T value : values)
        results.push_back(static_cast<T>(
            function(static_cast<std::conditional_t<detail::is_complex_v<T>, Complex, double>>(value))));
      return results;
    };
    Checks<T> checks;
#define CHECK(name) checks.expect(#name, name(x), each([](auto z) { return std::name(z); }))
    CHECK(abs), CHECK(sqrt), CHECK(exp), CHECK(log), CHECK(log10), CHECK(sin), CHECK(cos), CHECK(tan);
    CHECK(asin), CHECK(acos), CHECK(atan), CHECK(sinh), CHECK(cosh), CHECK(tanh);
    checks.expect("pow", pow(x, 2.5), each([](auto z) { return std::pow(z, 2.5); }));
    checks.expect("pow of a number", pow(2, x), each([](auto z) { return std::pow(2.0, z); }));
    if constexpr (!detail::is_complex_v<T>) CHECK(ceil), CHECK(floor);
#undef CHECK
    checks.run(64 * epsilon<T>);
  });
}

TEST_P(Functions, ComparisonsChooseAndNanSpreads) {
  const Vector<double> x(device(), {1, 2, nan, 0}), y(device(), {2, 2, 2, nan});
  const Scalar<double> two(device(), 2);
  static_assert(std::is_same_v<decltype(x < y), Expression<std::int32_t>>);
  Checks<double> checks;
  checks.expect("<", x < y, {1, 0, 0, 0});
  checks.expect("<=", x <= two, {1, 1, 0, 1});
  checks.expect(">", 2 > x, {1, 0, 0, 1});
  checks.expect(">=", x >= y, {0, 1, 0, 0});
  checks.expect("==", x == y, {0, 1, 0, 0});
  checks.expect("!=", x != y, {1, 0, 1, 1});
  checks.expect("&&", x > 0 && y, {1, 1, 0, 0});
  checks.expect("||", x > 1 || !x, {0, 1, 0, 1});
  checks.expect("min", min(x, y), {1, 2, nan, nan});
  checks.expect("max", max(1.5, x), {1.5, 2, nan, 1.5});
  checks.expect("where", where(x >= 0, x, -two), {1, 2, -2, 0});
  checks.expect("host truths", where(false, x, 0.5 && y > 1), {1, 1, 1, 0});
  checks.expect("where on values", where(x, 7, y), {7, 7, 7, nan});
  checks.run();
}

TEST_P(Functions, IntegersWrapAndNeverTrap) {
  for_each_integer([&]<class T>() {
    constexpr T most = std::numeric_limits<T>::max(), least = std::numeric_limits<T>::min();
    const Vector<T> x(device(), {7, most, least}), y(device(), {2, 0, static_cast<T>(-1)});
    Checks<T> checks;
    checks.expect("+", x + 1, {8, least, least + 1});
    checks.expect("-", x - 1, {6, most - 1, most});
    checks.expect("*", 2 * x, {14, static_cast<T>(-2), 0});
    checks.expect("/", x / y, {3, 0, least});
    checks.expect("abs", abs(x), {7, most, std::is_signed_v<T> ? most : 0});
    checks.expect("floor", floor(min(x, most - 1)), {7, most - 1, least});
    checks.run();
  });
  const Vector<std::uint32_t> counts(device(), {4, 9});
  EXPECT_EQ(sqrt(counts).to_host(), (std::vector{2.0, 3.0}));
  EXPECT_EQ((counts * 0.5F).to_host(), (std::vector{2.0F, 4.5F}));
  EXPECT_EQ((Vector<int>(device(), {-5, 1}) - counts).to_host(), (std::vector<std::int64_t>{-9, -8}));
  EXPECT_EQ((Vector<std::uint64_t>(device(), {10, 0}) + Vector<int>(device(), {-1, -1})).to_host(),
            (std::vector<std::int64_t>{9, -1}));
  EXPECT_TRUE(refuses([&] { return counts > -1; }, {"-1", "32-bit unsigned"}));
}

TEST_P(Functions, AFormulaThatGrowsInALoopIsRefused) {
  const Vector<double> x(device(), {2});
  const auto grow = [&] {
    for (Expression<double> root = +x;;) root = 0.5 * (root + x / root);
  };
  EXPECT_TRUE(refuses(grow, {"1000", "assign a part"}));
}

TEST_P(Functions, EveryTypeConvertsToEveryOther) {
  const auto check = [&]<class To>() {
    Checks<To> checks;
    const auto from = [&]<class From>() {
      checks.expect("cast", cast<To>(Vector<From>(device(), {0, 1, 100})), {0, 1, 100});
    };
    for_each_type(from);
    for_each_integer(from);
    if constexpr (Integer<To>) {
      constexpr To most = std::numeric_limits<To>::max(), least = std::numeric_limits<To>::min();
      for_each_type([&]<class From>() {
        checks.expect("beyond the limits",
                      cast<To>(Vector<From>(device(), narrowed<From>({nan, 1e30, -1e30}))), {0, most, least});
      });
      checks.expect("toward zero", Vector<double>(device(), {2.9, -0.9, -2.9}),
                    {2, 0, std::is_signed_v<To> ? static_cast<To>(-2) : 0});
      checks.expect("signed", Vector<std::int64_t>(device(), {INT64_MIN, 5, 1}), {least, 5, 1});
      checks.expect("unsigned", Vector<std::uint64_t>(device(), {UINT64_MAX, 5, 1}), {most, 5, 1});
    }
    checks.run();
  };
  for_each_type(check);
  for_each_integer(check);
  static_assert(!std::is_assignable_v<Vector<double>&, Vector<Complex>>);
}

}  // namespace
}  // namespace spargo::test
