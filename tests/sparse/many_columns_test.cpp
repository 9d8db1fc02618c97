#include "sparse/matrix.hpp"
#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(ManyColumns);

template <class T>
void check(const Device& device, const Triplets& matrix, int count, Order in, Order out,
           Mode mode = Mode::plain, T beta = -2) {
  SCOPED_TRACE(testing::Message() << count << " columns, orders " << static_cast<int>(in)
                                  << static_cast<int>(out));
  std::mt19937 random(1);
  const int inputs = mode == Mode::plain ? matrix.cols : matrix.rows,
            outputs = matrix.rows + matrix.cols - inputs;
  const Values x = random_values(std::size_t{1} * inputs * count, detail::is_complex_v<T>, random);
  Values wanted;
  for (int j = 0; j < count; ++j)
    for (const Complex& entry : matrix.times({x.begin() + j * inputs, x.begin() + (j + 1) * inputs}, mode))
      wanted.push_back(entry);
  const SparseMatrix<T> A = matrix.on<T>(device);
  const DenseMatrix<T> X(DenseMatrix<T>(device, inputs, count, narrowed<T>(x)), in);
  DenseMatrix<T> Y(device, outputs, count, T(nan), out);
  Operator<T>(A).apply(X, Y, mode);
  EXPECT_TRUE(near(widened(DenseMatrix<T>(Y, Order::column_major).to_host()), wanted, 300 * epsilon<T>));
  A.multiply(T(2) - beta, X, beta, Y, mode);
  Y.entries() /= 2;
  EXPECT_TRUE(near(widened(DenseMatrix<T>(Y, Order::column_major).to_host()), wanted, 1000 * epsilon<T>));
}

constexpr Order by_columns = Order::column_major, by_rows = Order::row_major;

TEST_P(ManyColumns, OnABandedMatrix) {
  Triplets matrix{1100, 1100};
  for (int i = 0; i < matrix.rows; ++i)
    for (const int j : {i - 30, i - 1, i, i + 1, i + 30})
      if (j >= 0 && j < matrix.cols) matrix.add(i, j, (i + j) % 7 + 1);
  for (const int count : {0, 1, 8, 19}) check<double>(device(), matrix, count, by_columns, by_columns);
  for (const int count : {8, 37}) check<double>(device(), matrix, count, by_rows, by_rows);
  check<float>(device(), matrix, 12, by_rows, by_columns);
}

TEST_P(ManyColumns, OnAnIrregularMatrixWithLongRows) {
  std::mt19937 random(2);
  Triplets matrix = random_system(6000, true, false, random);
  matrix.cols += 3;
  for (int j = 0; j < matrix.cols; ++j) matrix.add(j % 40 == 0 ? 9 : 700, j, Complex(0.25, j % 3));
  check<Complex>(device(), matrix, 11, by_rows, by_rows);
  check<Complex>(device(), matrix, 3, by_columns, by_rows, Mode::adjoint);
  for (Complex& value : matrix.value) value = value.real();
  check<double>(device(), matrix, 8, by_columns, by_columns);
  check<double>(device(), matrix, 3, by_rows, by_rows, Mode::transposed);
}

TEST_P(ManyColumns, InPlaceAndWrongShapes) {
  const auto S = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  DenseMatrix<double> X(device(), 2, 2, std::vector<double>{1, 2, 1, 0}), tall(device(), 3, 2),
      wide(device(), 2, 3);
  EXPECT_EQ((S * X).to_host(), (std::vector<double>{6, 7, 4, 1}));
  S.multiply(1, X, 1, X);
  EXPECT_EQ(X.to_host(), (std::vector<double>{7, 9, 5, 1}));
  DenseMatrix<double> bad(device(), 2, 2, nan);
  S.multiply(0, bad, 2, X);
  S.multiply(0, bad.column(0), -1, X.column(1));
  EXPECT_EQ(X.to_host(), (std::vector<double>{14, 18, -10, -2}));
  EXPECT_TRUE(refuses([&] { S.multiply(1, X, 0, tall); }, {"2 x 2", "y has 3"}));
  EXPECT_TRUE(refuses([&] { S.multiply(1, X, 0, wide); }, {"2 columns", "3"}));
}

TEST_P(ManyColumns, AnUpdateByANearlyEmptyMatrixTouchesOnlyItsRows) {
  Triplets matrix{5000, 300};
  for (int k = 0; k < 400; ++k) matrix.add(k % 50 * 97 + 3, k * 7 % 300, k % 5 + 1);
  check<double>(device(), matrix, 8, by_columns, by_columns, Mode::plain, 1);

  const auto A = matrix.on<double>(device());
  EXPECT_EQ(detail::Access::inner(A)->active_rows().positions.size, 50);
  const Vector<double> x(device(), 300, 1.0);
  // Adding a zero to a row would turn its -0 into +0.
  Vector<double> y(device(), 10'000, -0.0);
  auto odd = y.slice(1, 5000, 2);
  odd += 3.0 * A * x;
  odd -= Scalar<double>(device(), 1) * A * x;
  A.multiply(-1, x, 1, odd);
  const std::vector<double> found = odd.to_host();
  EXPECT_EQ(widened(found), matrix.times(Values(300, 1)));
  EXPECT_EQ(std::count_if(found.begin(), found.end(), [](double value) { return std::signbit(value); }),
            4950);
}

}  // namespace
}  // namespace spargo::test
