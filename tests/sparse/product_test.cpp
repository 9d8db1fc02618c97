#include "sparse/matrix.hpp"
#include "support.hpp"

#include <omp.h>

#include <cstring>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Products);

template <class T>
std::string_view layout_of(const SparseMatrix<T>& A) {
  return detail::Access::inner(A)->packed().name();
}

template <class T>
void expect_product(const Device& device, const Triplets& matrix, std::mt19937& random,
                    const std::vector<std::string_view>& layouts) {
  const SparseMatrix<T> A = matrix.on<T>(device);
  EXPECT_NE(std::find(layouts.begin(), layouts.end(), layout_of(A)), layouts.end()) << layout_of(A);
  const Values x = random_values(matrix.cols, detail::is_complex_v<T>, random);
  // x is a column that does not start its memory, and lies between NaNs.
  DenseMatrix<T> columns(device, matrix.cols, 3, T(nan));
  columns.column(1).from_host(narrowed<T>(x));
  Vector<T> y(device, matrix.rows, T(nan));
  y = A * columns.column(1);
  EXPECT_TRUE(near(widened(y), matrix.times(x), 100 * epsilon<T>));
}

/// Diagonals with a few holes. mirror(value) is the entry opposite an upper one.
Triplets banded(int rows, int cols, bool complex, std::mt19937& random,
                const std::function<Complex(Complex)>& mirror) {
  Triplets matrix{rows, cols};
  for (int i = 0; i < std::max(rows, cols); ++i) {
    for (const int offset : {0, 1, 37}) {
      const Complex value = random_values(1, complex && offset > 0, random)[0];
      if (random() % 16 == 0) continue;
      if (i < rows && i + offset < cols) matrix.add(i, i + offset, value);
      if (offset > 0 && i + offset < rows && i < cols) matrix.add(i + offset, i, mirror(value));
    }
  }
  return matrix;
}

/// length(i) entries in row i, at most `reach` columns from the diagonal.
Triplets scattered(int rows, int cols, int reach, bool complex, std::mt19937& random,
                   const std::function<int(int)>& length) {
  Triplets matrix{rows, cols};
  for (int i = 0; i < rows; ++i)
    for (const Complex& value : random_values(length(i), complex, random))
      matrix.add(i, static_cast<int>((i + random() % reach) % cols), value);
  return matrix;
}

TEST_P(Products, AnAccurateResidualKeepsWhatTheProductRoundsAway) {
  using T = std::complex<float>;
  using detail::Access;
  std::mt19937 random(3);
  const auto in_single = [&](int size) { return widened(narrowed<T>(random_values(size, true, random))); };
  Triplets matrix{200, 200};
  for (int i = 0; i < 200; ++i)
    for (int k = 0; k < 9; ++k) matrix.add(i, (i + k * k) % 200, in_single(1)[0]);
  const SparseMatrix<T> A = matrix.on<T>(device());
  const Vector<T> x(device(), narrowed<T>(in_single(200))), b = A * x;
  const Values product = matrix.times(widened(x)), side = widened(b);
  const auto r = detail::to_complex_host(
      Access::inner(A)->accurate_residual(Mode::plain, Access::inner(b), Access::inner(x)));
  for (int i = 0; i < 200; ++i) EXPECT_LT(std::abs(r[i] - (side[i] - product[i])), 1e-11) << i;
}

TEST_P(Products, Diagonals) {
  for_each_type([&]<class T>() {
    std::mt19937 random(6);
    const auto check = [&](int rows, int cols, std::string_view layout, Complex (*mirror)(Complex)) {
      expect_product<T>(device(), banded(rows, cols, detail::is_complex_v<T>, random, mirror), random,
                        {layout});
    };
    for (const int rows : {500, 1024, 20'011}) {
      check(rows, rows, "symmetric DIA", [](Complex z) { return z; });
      check(rows, rows, "symmetric DIA", [](Complex z) { return std::conj(z); });
      check(rows, rows, "DIA", [](Complex z) { return -z; });
      check(rows + 50, rows, "DIA", [](Complex z) { return z; });
      check(rows, rows + 50, "DIA", [](Complex z) { return z; });
    }
  });
}

TEST_P(Products, IrregularRows) {
  for_each_type([&]<class T>() {
    std::mt19937 random(7);
    const auto check = [&](int rows, int cols, int reach, const std::function<int(int)>& length) {
      expect_product<T>(device(), scattered(rows, cols, reach, detail::is_complex_v<T>, random, length),
                        random, {"SELL"});
    };
    for (const int rows : {7, 33, 5000})
      check(rows, 3000, 3000, [&](int) { return static_cast<int>(random() % 20); });
    check(700, 3000, 3000, [&](int i) { return i % 128; });
    // Columns too far apart for 16 bits in some places, and a few huge rows among empty and middling ones.
    check(9000, 400'000, 400'000, [&](int i) {
      return i % 4001 == 7 ? 70'000 : i % 100 == 0 ? i / 4 : i < 2000 ? 25 : i % 3;
    });
  });
}

TEST_P(Products, LongRowsThatShareHubColumns) {
  std::mt19937 random(17);
  Triplets matrix{600, 300'000};
  for (int i = 0; i < matrix.rows; ++i)
    for (const Complex& value : random_values(i % 5 == 0 ? 3 : 2 * i, false, random))
      matrix.add(i, static_cast<int>((random() % 4 ? random() % 500 * 577 : random()) % matrix.cols), value);
  expect_product<double>(device(), matrix, random, {"SELL"});
}

TEST_P(Products, TheLayoutFollowsNewValues) {
  SparseMatrix<double> A(Pattern::from_csr(device(), 3, 3, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2}));
  const Vector<double> x(device(), {1, 2, 3});
  A.set_values({2, -1, -1, 2, -1, -1, 2});
  EXPECT_EQ(Vector<double>(A * x).to_host(), (std::vector<double>{0, 0, 4}));
  A.set_values({2, -1, 5, 2, -1, -1, 2});
  EXPECT_EQ(Vector<double>(A * x).to_host(), (std::vector<double>{0, 6, 4}));
}

TEST_P(Products, InsideFormulas) {
  const SparseMatrix<double> S = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  Vector<double> x(device(), {1, 2}), y(device(), {nan, inf});
  S.multiply(1, x, 0, y);
  EXPECT_EQ(y.to_host(), (std::vector<double>{6, 7}));
  S.multiply(2, x, -1, y, Mode::transposed);
  EXPECT_EQ(y.to_host(), (std::vector<double>{6, 7}));
  EXPECT_EQ(dot(x, S * x).get(), 20);
  EXPECT_EQ(Vector<double>(S * (S * x - y + x) + S * y).to_host(), (std::vector<double>{37, 34}));
  x = S * x;
  EXPECT_EQ(x.to_host(), (std::vector<double>{6, 7}));
  EXPECT_TRUE(refuses([&] { return S * Vector<double>(device(), 3); }, {"2 columns", "length 3"}));
}

TEST_P(Products, TwoMatricesWithLongRowsShareAPass) {
  std::mt19937 random(8);
  const Triplets matrix = scattered(40, 9000, 9000, false, random, [](int i) { return i == 3 ? 8000 : 2; });
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Values x = random_values(9000, false, random);
  const Vector<double> once(device(), narrowed<double>(x)), twice = 2 * once;
  EXPECT_TRUE(near(widened(Vector<double>(A * twice - A * once)), matrix.times(x), 1e-13));
}

TEST_P(Products, OnlyStoredEntriesMultiply) {
  std::mt19937 random(9);
  for (Triplets matrix : {banded(600, 600, false, random, [](Complex z) { return z; }),
                          scattered(600, 600, 600, false, random, [](int i) { return i % 7; })}) {
    // A stored zero of either sign is an entry like any other.
    for (std::size_t k = 0; k < matrix.value.size(); ++k)
      if ((matrix.row[k] + matrix.column[k]) % 3 == 0) matrix.value[k] = -0.0;
    const SparseMatrix<double> A = matrix.on<double>(device());
    for (const int poisoned : {0, 300, 599}) {
      std::vector<double> x(600, 1.0);
      x[poisoned] = inf;
      std::vector<bool> touched(600);
      for (std::size_t k = 0; k < matrix.value.size(); ++k)
        if (matrix.column[k] == poisoned) touched[matrix.row[k]] = true;
      const std::vector<double> y = Vector<double>(A * Vector<double>(device(), x)).to_host();
      for (int i = 0; i < 600; ++i)
        ASSERT_EQ(std::isfinite(y[i]), !touched[i]) << layout_of(A) << " row " << i;
    }
  }
}

TEST_P(Products, EmptyShapesAndRows) {
  for (const auto& [rows, cols] : {std::pair(3, 0), std::pair(3, 3), std::pair(0, 3), std::pair(0, 0)}) {
    const SparseMatrix<double> A(Pattern::from_coo(device(), rows, cols, {}, {}));
    Vector<double> y(device(), rows, nan);
    y = A * Vector<double>(device(), cols, 1.0);
    EXPECT_EQ(y.to_host(), std::vector<double>(rows));
    EXPECT_EQ(A.transpose().rows(), cols);
  }
}

TEST_P(Products, TheSameBitsOnEveryRunAndThreadCount) {
  constexpr int n = 30'000;
  Triplets matrix{n, n};
  for (int j = 0; j < n; ++j) {
    matrix.add(0, j, j % 3 == 0 ? 1e8 : j % 3 == 1 ? 1 : -1e8);
    if (j > 0) matrix.add(j, j * 7 % n, std::sin(j) * 1e4);
  }
  const Vector<float> x(device(), n, 1.0F);
  const int threads = omp_get_max_threads();
  std::vector<float> first;
  for (const int count : {1, 2, 5}) {
    omp_set_num_threads(count);
    const SparseMatrix<float> A = matrix.on<float>(device());
    for (int run = 0; run < 34; ++run) {
      std::vector<float> found = Vector<float>(A * x).to_host();
      found.push_back(dot(x, A * x).get());
      if (first.empty()) first = found;
      EXPECT_EQ(std::memcmp(found.data(), first.data(), found.size() * sizeof(float)), 0);
    }
  }
  omp_set_num_threads(threads);
}

}  // namespace
}  // namespace spargo::test
