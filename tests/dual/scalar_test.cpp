#include <spargo/dual.hpp>  // First, since it stands alone.

#include "dual/duals.hpp"

#include <sstream>

namespace spargo::test {
namespace {

using std::sqrt, std::exp, std::log, std::log10, std::pow, std::sin, std::cos, std::tan, std::asin, std::acos,
    std::atan, std::sinh, std::cosh, std::tanh, std::abs, std::floor, std::ceil, std::hypot, std::atan2,
    std::min, std::max;

template <class Body>
void for_each_kind(const Body& body) {
  body.template operator()<Dual<double, 2>>();
  body.template operator()<BoundedDual<double, 4>>();
  body.template operator()<DynamicDual<double>>();
}

/// Holds each kind, and views, against the two slopes at random points in (0.1, 0.9).
template <class Function, class Slopes>
void check_rule(const char* name, const Function& function, const Slopes& slopes, double tolerance) {
  SCOPED_TRACE(name);
  std::mt19937 random(1);
  std::uniform_real_distribution<double> draw(0.1, 0.9);
  for (int round = 0; round < 20; ++round) {
    double a[] = {draw(random), draw(random), draw(random)}, b[] = {draw(random), draw(random), draw(random)};
    const auto [in_x, in_y] = slopes(a[0], b[0]);
    const Values wanted = {function(a[0], b[0]), in_x * a[1] + in_y * b[1], in_x * a[2] + in_y * b[2]};
    const DualRef<double> x(a, 2), y(b, 2);
    for_each_kind([&]<class D>() { EXPECT_TRUE(near(parts_of(function(D(x), D(y))), wanted, tolerance)); });
    EXPECT_TRUE(near(parts_of(function(x, y)), wanted, tolerance));
  }
}

#define FUNCTION(formula) [](const auto& x, [[maybe_unused]] const auto& y) { return formula; }
#define BY_COMPLEX_STEP(formula) by_complex_step(#formula, FUNCTION(formula))
#define BY_DIFFERENCES(formula) by_differences(#formula, FUNCTION(formula))

template <class Function>
void by_complex_step(const char* name, const Function& f) {
  const auto slopes = [&](Complex x, Complex y) {
    const Complex step(0, 1e-30);
    return std::pair{f(x + step, y).imag() * 1e30, f(x, y + step).imag() * 1e30};
  };
  check_rule(name, f, slopes, 1e-13);
}

template <class Function>
void by_differences(const char* name, const Function& f) {
  const auto slopes = [&](double x, double y) {
    return std::pair{(f(x + 1e-6, y) - f(x - 1e-6, y)) / 2e-6, (f(x, y + 1e-6) - f(x, y - 1e-6)) / 2e-6};
  };
  check_rule(name, f, slopes, 1e-8);
}

TEST(DualScalars, EveryRuleAgreesWithANumericalDerivative) {
  BY_COMPLEX_STEP(+x * y - x / y + -y);
  BY_COMPLEX_STEP((2.0 - x) * (y + 3.0) / 4.0 + 5.0 / x - 6.0 * (y - 7.0));
  BY_COMPLEX_STEP(sqrt(x) + exp(y));
  BY_COMPLEX_STEP(log(x) + log10(y));
  BY_COMPLEX_STEP(sin(x) + cos(y));
  BY_COMPLEX_STEP(tan(x) + atan(y));
  BY_COMPLEX_STEP(asin(x) + acos(y));
  BY_COMPLEX_STEP(sinh(x) + cosh(y) + tanh(x * y));
  BY_COMPLEX_STEP(pow(x, y) + pow(x, 2.5) + pow(3.0, y));
  BY_DIFFERENCES(abs(x - y) + floor(10 * x) + ceil(10 * y));
  BY_DIFFERENCES(hypot(x, -y) + atan2(-x, y - 0.5) + atan2(x, 2.0));
  BY_DIFFERENCES(min(x, y) + 2 * max(x, y) + 4 * max(x, 0.5));
}

TEST(DualScalars, TheEdgeCases) {
  for_each_kind([]<class D>() {
    EXPECT_EQ(parts_of(sqrt(D(0, {0, 1}))), (Values{0, 0, inf}));
    EXPECT_EQ(parts_of(pow(D(-2, {1, 0}), D(3))), (Values{-8, 12, 0}));
    const D zero = D::variable(0, 0, 2);
    EXPECT_EQ(parts_of(pow(zero, 1)), (Values{0, 1, 0}));
    EXPECT_EQ(parts_of(pow(zero, 2.5)), (Values{0, 0, 0}));
    EXPECT_EQ(parts_of(pow(zero, 0)), (Values{1, 0, 0}));
    EXPECT_EQ(parts_of(hypot(zero, zero) + abs(zero)), (Values{0, 0, 0}));

    D a(3, {1, 0}), sum = 0;
    a = a - 4 * a;
    EXPECT_EQ(parts_of(a), (Values{-9, -3, 0}));
    a *= a;
    EXPECT_EQ(parts_of(a), (Values{81, 54, 0}));
    sum += a;
    sum -= 1;
    sum /= D(2);
    EXPECT_EQ(parts_of(sum), (Values{40, 27, 0}));
    EXPECT_TRUE(sum < a && 40 == sum && sum >= D(40, {5, 5}) && a != 0);
    EXPECT_EQ(parts_of(where(sum > a, 1, a)), parts_of(a));
    EXPECT_EQ((std::ostringstream() << sum).str(), "(40; 27, 0)");
  });
}

TEST(DualScalars, CountsThatDoNotFitAreErrors) {
  const DynamicDual<double> two(1, {1, 2}), three(1, {1, 2, 3}), five(1, {1, 2, 3, 4, 5});
  using Bounded = BoundedDual<double, 4>;
  EXPECT_TRUE(refuses([&] { two + three; }, {"tangents differ", "2 and 3"}));
  EXPECT_TRUE(refuses([&] { Bounded(two) * Bounded(three); }, {"tangents differ"}));
  EXPECT_TRUE(refuses([&] { Bounded{five}; }, {"room", "5 and 4"}));
  EXPECT_TRUE(refuses([&] { Dual<double, 2>{three}; }, {"tangents differ"}));
  EXPECT_TRUE(refuses([] { Bounded::variable(1, 2, 2); }, {"index"}));
  EXPECT_EQ(parts_of(two * DynamicDual<double>(3)), (Values{3, 3, 6}));
  EXPECT_EQ(parts_of(Dual<double, 2>(1, {1, 1}) + two), (Values{2, 2, 3}));
}

TEST(DualScalars, NestForSecondDerivatives) {
  const auto check = []<class D>() {
    using Inner = typename D::value_type;
    const D x = D::variable(Inner::variable(0.5, 0, 2), 0, 2),
            y = D::variable(Inner::variable(3, 1, 2), 1, 2);
    const D f = sin(x) * pow(y, 3) + 2 * exp(x / y);
    const double e = 2 * std::exp(0.5 / 3), s = std::sin(0.5), c = std::cos(0.5);
    const double mixed = 27 * c - e / 9 - e * 0.5 / 27;
    EXPECT_TRUE(near(parts_of(f.tangent(0)), {27 * c + e / 3, -27 * s + e / 9, mixed}, 1e-14));
    EXPECT_NEAR(f.tangent(1).tangent(0), mixed, 1e-13);
    // A first derivative of zero must not hide the second.
    const D zero = D::variable(Inner::variable(0, 0, 2), 0, 2);
    EXPECT_EQ(exp(zero * zero).tangent(0).tangent(0), 2);
    EXPECT_EQ(pow(zero, 2).tangent(0).tangent(0), 2);
  };
  check.operator()<Dual<Dual<double, 2>, 2>>();
  check.operator()<DynamicDual<BoundedDual<double, 3>>>();
}

TEST(DualScalars, ComplexValuesVaryWithARealParameter) {
  const auto f = [](const auto& z) { return abs(z * exp(conj(z))) + real(z * z) - imag(sqrt(z)); };
  const Complex z(0.3, -0.7), dz(2, 1);
  EXPECT_NEAR(f(Dual<Complex, 1>(z, {dz})).tangent(0), (f(z + 1e-6 * dz) - f(z - 1e-6 * dz)) / 2e-6, 1e-8);
  EXPECT_EQ(parts_of(cast<float>(DynamicDual<double>(1, {2}))), (Values{1, 2}));
}

TEST(DualScalars, AViewWritesThroughItsStrides) {
  std::vector<double> numbers = {3, 5, 1, 0, 0, 1};
  const DualSpan<double> span{numbers.data(), 2, 2, 1, 2};
  span[0] *= span[0] + span[1];
  span[1] = 7;
  EXPECT_EQ(numbers, (std::vector<double>{24, 7, 11, 0, 3, 0}));
  EXPECT_TRUE(refuses([&] { span[0] = Dual<double, 3>(1); }, {"tangents differ"}));
}

}  // namespace
}  // namespace spargo::test
