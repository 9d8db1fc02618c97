#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Vectors);

TEST_P(Vectors, EveryFunctionAndReductionMatchesASerialLoop) {
  for_each_type([&]<class T>() {
    std::mt19937 random(4);
    for (const int n : {1, 31, 513, 300'001}) {
      const Values a = random_values(n, detail::is_complex_v<T>, random),
                   b = random_values(n, detail::is_complex_v<T>, random);
      const Vector<T> x(device(), narrowed<T>(a)), y(device(), narrowed<T>(b));
      const Scalar<T> s(device(), 3);
      const Vector<T> found = (s * sin(x) - cos(y) * 2) / (3 + y) + exp(-x) * conj(y) +
                              sqrt(x * x + 0.25) * abs(y) + real(x) - imag(y) / s;
      Values wanted(n);
      Complex inner = 0;
      double squares = 0;
      for (int i = 0; i < n; ++i) {
        wanted[i] = (3.0 * std::sin(a[i]) - std::cos(b[i]) * 2.0) / (3.0 + b[i]) +
                    std::exp(-a[i]) * std::conj(b[i]) +
                    std::sqrt(a[i] * a[i] + Complex(0.25)) * std::abs(b[i]) + a[i].real() - b[i].imag() / 3;
        inner += std::conj(a[i]) * (a[i] + b[i]);
        squares += std::norm(a[i] - b[i]);
      }
      EXPECT_TRUE(near(widened(found), wanted, 200 * epsilon<T>));
      EXPECT_TRUE(near({dot(x, x + y).get()}, {inner}, 500 * epsilon<T>));
      EXPECT_TRUE(near({norm2(x - y).get()}, {std::sqrt(squares)}, 500 * epsilon<T>));
    }
  });
}

TEST_P(Vectors, TypesMix) {
  const Vector<float> narrow(device(), {1, 3});
  const Vector<double> wide(device(), {1e-12, 0});
  static_assert(std::is_same_v<decltype(narrow * 0.1), Expression<float>>);
  static_assert(!std::is_assignable_v<Vector<double>&, Vector<Complex>>);
  EXPECT_EQ(Vector<double>(narrow * 0.1).to_host(), (std::vector<double>{0.1F, 3 * 0.1F}));
  EXPECT_EQ(Vector<Complex>((narrow + wide) * Complex(0, 1)).to_host(), (Values{{0, 1 + 1e-12}, {0, 3}}));
}

TEST_P(Vectors, LengthZero) {
  Vector<double> x(device(), 0);
  const Vector<double> y = x;
  x += y;
  EXPECT_TRUE(x.to_host().empty());
  EXPECT_EQ(dot(x, y).get(), 0);
  EXPECT_EQ(norm2(x).get(), 0);
}

TEST_P(Vectors, TheNormNeitherOverflowsNorUnderflows) {
  for (const double unit : {1e200, 1e-200, 1e-320, 0x1p-452, 0x1p448, 0.0})
    EXPECT_DOUBLE_EQ(norm2(Vector<double>(device(), {3 * unit, 4 * unit})).get(), 5 * unit);
  for (const float unit : {1e25F, 1e-25F})
    EXPECT_FLOAT_EQ(norm2(Vector<float>(device(), {3 * unit, 4 * unit})).get(), 5 * unit);
  EXPECT_NEAR(norm2(Vector<double>(device(), 10'000, 1e300)).get(), 1e302, 1e288);
  EXPECT_TRUE(std::isnan(norm2(Vector<double>(device(), {2, nan, inf})).get()));
  EXPECT_EQ(norm2(Vector<double>(device(), {2, inf})).get(), inf);
}

TEST_P(Vectors, DivisionIsIeee) {
  EXPECT_EQ(Vector<double>(Vector<double>(device(), {49}) / 49).to_host()[0], 1);
  EXPECT_EQ(Vector<float>(Vector<float>(device(), {41}) / 41).to_host()[0], 1);
  EXPECT_EQ(Vector<double>(Vector<double>(device(), {1}) / 0).to_host()[0], inf);
}

TEST_P(Vectors, LengthsMustAgree) {
  Vector<double> two(device(), 2), three(device(), 3), none;
  EXPECT_TRUE(refuses([&] { return two + three; }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { two = three; }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { two = Vector<double>(device(), 3); }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { two.from_host(three.to_host()); }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { two += none; }, {"no device"}));
  EXPECT_TRUE(refuses([&] { return Scalar<double>(two * 2); }, {"scalar"}));
}

TEST_P(Vectors, CopiesAreDeepAndAnEmptyVectorTakesALength) {
  Vector<double> x(device(), {1, 2}), empty(device(), 0), none;
  const Vector<double> copy = x;
  empty = x;
  none = x;
  x = 5.0;
  for (const auto& kept : {copy, empty, none}) EXPECT_EQ(kept.to_host(), (std::vector<double>{1, 2}));
  Vector<double> longer(device(), 3, 7.0);
  std::swap(x, longer);
  EXPECT_EQ(x.to_host(), std::vector(3, 7.0));
  EXPECT_EQ(longer.to_host(), std::vector(2, 5.0));
}

TEST_P(Vectors, AFormulaKeepsItsOperandsAlive) {
  const auto formula = Vector<double>(device(), {1, 2}) + norm2(Vector<double>(device(), {3, 4}));
  const Vector<double> in_the_freed_place(device(), 2, nan);
  EXPECT_EQ(Vector<double>(formula).to_host(), (std::vector<double>{6, 7}));
}

TEST_P(Vectors, ScalarsComputeOnTheDevice) {
  const Vector<double> x(device(), {3, 4});
  Scalar<double> ratio = sum(x) / norm2(x);
  const Scalar<double> copy = ratio;
  ratio = ratio * 10;
  EXPECT_EQ(copy.get(), 1.4);
  EXPECT_EQ(ratio.get(), 14);
}

TEST_P(Vectors, AVectorMadeFromAColumnIsACopy) {
  DenseMatrix<double> matrix(device(), 1, 2, std::vector<double>{1, 2});
  Vector<double> one = matrix.column(0), other = std::as_const(matrix).column(1);
  std::vector<Vector<double>> list;
  list.reserve(2);
  for (int j = 0; j < 2; ++j) list.emplace_back(matrix.column(j));
  list.erase(list.begin());
  one *= 10;
  other *= 10;
  EXPECT_EQ(matrix.to_host(), (std::vector<double>{1, 2}));
  static_assert(!std::is_swappable_v<VectorView<double>>);

  Triplets::from_dense({{3}}).on<double>(device()).multiply(1, matrix.column(1), 0, matrix.column(0));
  EXPECT_EQ(matrix.to_host(), (std::vector<double>{6, 2}));
}

TEST_P(Vectors, ColumnsAreViews) {
  DenseMatrix<double> matrix(device(), 2, 3, std::vector<double>{1, 2, 3, 4, 5, 6});
  const DenseMatrix<double> copy = matrix;
  matrix.column(0) = matrix.column(2);
  matrix.column(1) += copy.column(0);
  EXPECT_EQ(matrix.to_host(), (std::vector<double>{5, 6, 4, 6, 5, 6}));
  EXPECT_EQ(copy.column(1).to_host(), (std::vector<double>{3, 4}));
  EXPECT_TRUE(refuses([&] { matrix.column(3); }, {"column 3"}));
  EXPECT_TRUE(refuses([&] { matrix = DenseMatrix<double>(device(), 3, 2); }, {"3 x 2", "2 x 3"}));
}

}  // namespace
}  // namespace spargo::test
