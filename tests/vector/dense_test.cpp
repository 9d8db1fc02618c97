#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Dense);

using List = std::vector<double>;

template <class T>
void check_products(const Device& device, int rows, int cols, std::mt19937& random) {
  constexpr bool complex = detail::is_complex_v<T>;
  const Values values = random_values(std::size_t{1} * rows * cols, complex, random);
  const DenseMatrix<T> by_columns(device, rows, cols, narrowed<T>(values)),
      by_rows(by_columns, Order::row_major);
  for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
    const bool plain = mode == Mode::plain;
    const Values x = random_values(plain ? cols : rows, complex, random);
    Values wanted(plain ? rows : cols);
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) {
        const Complex entry = values[std::size_t{1} * j * rows + i];
        wanted[plain ? i : j] += (mode == Mode::adjoint ? std::conj(entry) : entry) * x[plain ? j : i];
      }
    }
    const Vector<T> input(device, narrowed<T>(x));
    for (const DenseMatrix<T>* A : {&by_columns, &by_rows}) {
      SCOPED_TRACE(testing::Message() << rows << " x " << cols << ", mode " << static_cast<int>(mode)
                                      << (A == &by_rows ? " by rows" : ""));
      Vector<T> y(device, std::ssize(wanted), T(nan));
      A->multiply(1, input, 0, y, mode);
      EXPECT_TRUE(near(widened(y), wanted, 1000 * epsilon<T>));
      A->multiply(3, input, -2, y, mode);
      EXPECT_TRUE(near(widened(y), wanted, 5000 * epsilon<T>));
    }
  }
}

TEST_P(Dense, ProductsMatchASerialLoopForTallWideAndSquare) {
  std::mt19937 random(1);
  for (const auto& [rows, cols] :
       {std::pair{1, 1}, {3, 0}, {7, 5}, {301, 299}, {100'003, 3}, {9001, 130}, {600'000, 33}})
    if (rows < 200'000 || device().name().starts_with("cuda"))
      check_products<double>(device(), rows, cols, random);
  for (const auto& [rows, cols] : {std::pair{70, 65}, {20'000, 37}})
    check_products<std::complex<float>>(device(), rows, cols, random);
  check_products<float>(device(), 130, 2000, random);
  check_products<Complex>(device(), 130, 2000, random);
}

TEST_P(Dense, RowsColumnsAndBlocksInEitherOrder) {
  DenseMatrix<double> A(device(), 2, 3, List{1, 2, 3, 4, 5, 6}, Order::row_major), B(device(), 2, 3);
  B = A;
  EXPECT_EQ(B.to_host(), (List{1, 4, 2, 5, 3, 6}));
  const Vector<double> x(device(), {1, 10});
  for (DenseMatrix<double>* M : {&A, &B}) {
    EXPECT_EQ(M->row(1).to_host(), (List{4, 5, 6}));
    EXPECT_EQ((M->columns(1, 3) * x).to_host(), (List{32, 65}));
    EXPECT_EQ((M->columns(1, 3).transpose() * x).to_host(), (List{52, 63}));
    EXPECT_EQ(DenseMatrix<double>(M->columns(1, 3), Order::row_major).to_host(), (List{2, 3, 5, 6}));
    EXPECT_EQ(DenseMatrix<double>(M->transpose()).to_host(), (List{1, 2, 3, 4, 5, 6}));
    M->row(1) = M->transpose() * M->column(0);  // It writes to the matrix that it reads.
    EXPECT_EQ(M->row(1).to_host(), (List{17, 22, 27}));
  }
  DenseMatrix<double> other(device(), 1, 2, {3, 4});
  std::swap(B, other);
  EXPECT_EQ((2 * B * x + x.entry(0) * (Scalar<double>(device(), -1) * B.columns(0, 2) * x)).to_host(),
            List{43});
  EXPECT_EQ(other.cols(), 3);
  static_assert(!std::is_assignable_v<decltype(A.transpose()), DenseBlock<double>>);
  const DenseMatrix<Complex> Z(device(), 1, 2, Values{{1, 2}, {3, 4}});
  EXPECT_EQ(DenseMatrix<Complex>(Z.adjoint()).to_host(), (Values{{1, -2}, {3, -4}}));
  EXPECT_TRUE(refuses([&] { A* x; }, {"3 columns", "length 2"}));
  EXPECT_TRUE(refuses([&] { A.columns(2, 4); }, {"3 columns"}));
  EXPECT_TRUE(refuses([&] { A.row(2); }, {"row 2"}));
}

TEST_P(Dense, CanLieOverAVector) {
  Vector<double> x(device(), {0, 1, 2, 3, 4});
  auto A = DenseMatrix<double>::over(x.range(1, 5), 2, 2, Order::row_major);
  A.column(0) *= -1;
  EXPECT_EQ(x.to_host(), (List{0, -1, 2, -3, 4}));
  A = DenseMatrix<double>::over(x.range(1, 5), 2, 2);
  EXPECT_EQ(x.to_host(), (List{0, -1, -3, 2, 4}));
  EXPECT_TRUE(refuses([&] { DenseMatrix<double>::over(x, 2, 2); }, {"length 5", "2 x 2"}));
  EXPECT_TRUE(refuses([&] { DenseMatrix<double>::over(x.slice(0, 2, 2), 2, 1); }, {"stride 2"}));
}

}  // namespace
}  // namespace spargo::test
