#include "support.hpp"

#include <map>
#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Toolbox);

using Entries = std::map<std::pair<int, int>, Complex>;

Entries entries_of(const Triplets& matrix) {
  Entries entries;
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    entries[{matrix.row[k], matrix.column[k]}] += matrix.value[k];
  return entries;
}

/// The same positions, in sorted order, and the same values, which these tests keep to small integers.
template <class T>
testing::AssertionResult holds(const SparseMatrix<T>& matrix, const Entries& wanted) {
  const Coo<T> coo = matrix.to_coo();
  if (coo.values.size() != wanted.size())
    return testing::AssertionFailure() << coo.values.size() << " entries, not " << wanted.size();
  std::size_t k = 0;
  for (const auto& [place, value] : wanted) {
    if (std::pair(coo.row_ids[k], coo.column_ids[k]) != place || Complex(coo.values[k]) != value)
      return testing::AssertionFailure()
             << "entry " << k << " should be " << value << " at " << place.first << ", " << place.second;
    ++k;
  }
  return testing::AssertionSuccess();
}

/// Some rows are empty, and row 1 has up to `longest` entries.
Triplets scattered(int rows, int cols, int usual, int longest, bool complex, std::mt19937& random) {
  Triplets matrix{rows, cols};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int i = 0; i < rows; ++i)
    for (int k = i == 1 ? longest : i % 7 == 3 ? 0 : below(2 * usual + 1); k > 0; --k)
      matrix.add(i, below(cols), Complex(below(7) - 3, complex ? below(3) : 0));
  return matrix;
}

TEST_P(Toolbox, SizesToOffsetsAndBack) {
  const Vector<std::int64_t> offsets =
      offsets_from_sizes(device(), Vector<int>(device(), {2, 0, INT32_MAX, 1}));
  EXPECT_EQ(offsets.to_host(), (std::vector<std::int64_t>{0, 2, 2, INT32_MAX + 2L, INT32_MAX + 3L}));
  EXPECT_EQ(sizes_from_offsets(device(), offsets).to_host(), (std::vector<std::int64_t>{2, 0, INT32_MAX, 1}));
  EXPECT_EQ(sizes_from_offsets(device(), offsets_from_sizes(device(), std::vector<int>())).size(), 0);
  EXPECT_TRUE(refuses([&] { offsets_from_sizes(device(), {1, -2}); }, {"position 1 is -2"}));
  EXPECT_TRUE(refuses([&] { sizes_from_offsets(device(), {0, 3, 2}); }, {"from 3 to 2", "position 2"}));
}

TEST_P(Toolbox, ArraysComeAndGoOnTheDevice) {
  const Vector<int> rows(device(), {1, 0, 1, 0});
  SparseMatrix<double> A(
      Pattern::from_coo(device(), 2, 3, rows, Vector<std::uint64_t>(device(), {2, 1, 0, 0})), {1, 2, 3, 0});
  const Csc<double> csc = A.to_csc();
  EXPECT_EQ(csc.column_offsets, (std::vector<std::int64_t>{0, 2, 3, 4}));
  EXPECT_EQ(csc.rows, (std::vector{0, 1, 0, 1}));
  EXPECT_EQ(csc.values, (std::vector<double>{0, 3, 2, 1}));
  const SparseMatrix<double> copy(
      Pattern::from_csr(device(), 2, 3, A.pattern().row_offsets(), A.pattern().columns()),
      A.values() + A.pattern().row_ids());
  EXPECT_TRUE(holds(copy, {{{0, 0}, 0}, {{0, 1}, 2}, {{1, 0}, 4}, {{1, 2}, 2}}));
  EXPECT_FALSE(A.pattern().stores_diagonal());
  EXPECT_TRUE(A.permuted({0, 1}, {0, 2, 1}).transpose().pattern().stores_diagonal());
  EXPECT_TRUE(
      refuses([&] { Pattern::from_coo(device(), 2, 2, rows, rows * 2); }, {"position 0", "column 2"}));
}

template <class T>
void check_rearranging(const Device& device, int rows, int cols, int longest) {
  std::mt19937 random(1);
  const Triplets first = scattered(rows, cols, 4, longest, detail::is_complex_v<T>, random),
                 second = scattered(rows, cols, 3, 0, false, random);
  const SparseMatrix<T> A = first.on<T>(device), B = second.on<T>(device);
  std::vector<int> new_row(rows), new_column(cols), row_order(rows), column_order(cols);
  for (const auto& [name, order] : {std::pair{&new_row, &row_order}, {&new_column, &column_order}}) {
    std::iota(name->begin(), name->end(), 0);
    std::shuffle(name->begin(), name->end(), random);
    for (int k = 0; k < std::ssize(*name); ++k) (*order)[(*name)[k]] = k;
  }
  Entries lower, upper, scaled, permuted, sum, nonzero, tripled;
  for (const auto& [place, value] : entries_of(first)) {
    const auto [i, j] = place;
    (j <= i + 2 ? lower : upper)[place] = value;
    scaled[place] = value * double(new_row[i]) * double(new_column[j]);
    permuted[{new_row[i], new_column[j]}] = sum[place] = value;
    tripled[place] = 3.0 * value;
    if (value != 0.0) nonzero[place] = value;
  }
  for (const auto& [place, value] : entries_of(second)) sum[place] -= 2.0 * value;

  const Vector<T> left = Vector<int>(device, new_row), right = Vector<int>(device, new_column);
  EXPECT_TRUE(holds(A.lower(2), lower));
  EXPECT_TRUE(holds(A.upper(3), upper));
  EXPECT_TRUE(holds(A.lower(-1) + A.upper(), entries_of(first)));
  EXPECT_TRUE(holds(A.upper(INT64_MAX) + A.lower(INT64_MIN), {}));
  EXPECT_TRUE(holds(A.scaled(left, right), scaled));
  EXPECT_TRUE(holds(A.scaled_rows(left).scaled_columns(right), scaled));
  EXPECT_TRUE(holds(A.permuted(row_order, Vector<int>(device, column_order)), permuted));
  EXPECT_TRUE(holds(A - T(2) * B, sum));
  EXPECT_TRUE(holds(A * T(2) + A, tripled));
  EXPECT_TRUE(holds<T>(T(3) * A, tripled));
  for (const Order order : {Order::column_major, Order::row_major}) {
    EXPECT_EQ(widened(DenseMatrix<T>(A.to_dense(order), Order::column_major).to_host()), dense_of(A));
    EXPECT_TRUE(holds(SparseMatrix<T>::from_dense(A.to_dense(order)), nonzero));
  }
}

TEST_P(Toolbox, RearrangingMatchesASerialReference) {
  check_rearranging<double>(device(), 0, 0, 0);
  check_rearranging<double>(device(), 5, 3, 2);
  check_rearranging<double>(device(), 700, 900, 800);
  check_rearranging<std::complex<float>>(device(), 300, 200, 40);
}

TEST_P(Toolbox, MisfitsAreRefused) {
  const auto A = Triplets::from_dense({{1, 2, 3}, {4, 5, 6}}).on<double>(device());
  EXPECT_TRUE(refuses([&] { A + A.transpose(); }, {"2 x 3", "3 x 2"}));
  EXPECT_TRUE(refuses([&] { A* A; }, {"2 x 3 matrix cannot multiply a 2 x 3"}));
  EXPECT_TRUE(refuses([&] { A.scaled_rows(Vector<double>(device(), 3)); }, {"2 rows", "3 factors"}));
  EXPECT_TRUE(refuses([&] { A.permuted({1, 0}); }, {"3 columns", "2 indices"}));
  EXPECT_TRUE(refuses([&] { A.permuted({1, 2}, {0, 1, 2}); }, {"row order has 2 at position 1"}));
  EXPECT_TRUE(refuses([&] { A.permuted({1, 0}, {2, 1, 2}); }, {"column order", "2 more than once"}));
  const ProductPlan plan(A.pattern(), A.transpose().pattern());
  EXPECT_TRUE(refuses([&] { plan.multiply(A, A.lower().transpose()); }, {"second matrix", "pattern"}));
}

template <class T>
void check_product(const Device& device, const Triplets& first, const Triplets& second) {
  const Entries of_second = entries_of(second);
  Entries wanted;
  for (const auto& [place, value] : entries_of(first))
    for (auto other = of_second.lower_bound({place.second, 0});
         other != of_second.end() && other->first.first == place.second; ++other)
      wanted[{place.first, other->first.second}] += value * other->second;
  const SparseMatrix<T> A = first.on<T>(device), B = second.on<T>(device);
  EXPECT_TRUE(holds(A * B, wanted));
  for (auto& [place, value] : wanted) value = -value;
  EXPECT_TRUE(holds(ProductPlan(A.pattern(), B.pattern()).multiply<T>(-A, second.on<T>(device)), wanted));
}

TEST_P(Toolbox, ProductsMatchASerialReferenceForRowsOfAnyLength) {
  std::mt19937 random(2);
  const auto check = [&]<class T>(T, int rows, int inner, int cols, int usual, int longest) {
    SCOPED_TRACE(testing::Message() << rows << " x " << inner << " x " << cols);
    const Triplets first = scattered(rows, inner, usual, longest, detail::is_complex_v<T>, random);
    check_product<T>(device(), first,
                     scattered(inner, cols, usual, longest, detail::is_complex_v<T>, random));
  };
  check(0.0, 3, 4, 2, 0, 0);
  check(0.0, 1000, 300, 500, 2, 100);
  check(0.0, 200, 900, 700'000, 3, 2500);
  check(0.0, 40, 30, 2'000'000'000, 3, 900);
  check(Complex(), 150, 400, 3000, 15, 300);
  check_product<double>(device(), {3, 0}, {0, 2});
  check_product<double>(device(), {1, 2, {0}, {0}, {1}}, {2, 1, {1}, {0}, {1}});
}

TEST_P(Toolbox, AProductOfOver2To31EntriesIsCountedAndRefusedUnderTheLimit) {
  constexpr int n = 46341;
  Triplets column{n, 1};
  for (int i = 0; i < n; ++i) column.add(i, 0, 1);
  const auto A = column.on<double>(device()), B = A.transpose();
  const MemoryUse before = device().memory();
  device().set_memory_limit(16'000'000'000);
  EXPECT_TRUE(refuses([&] { A* B; }, {"2147488281 entries", "25.8 GB"}));
  EXPECT_LT(device().memory().peak, before.peak + 10'000'000);
  device().set_memory_limit(before.limit);
  EXPECT_TRUE(holds(B * A, {{{0, 0}, n}}));
}

TEST_P(Toolbox, AProductOfOver2To31EntriesIsComputedWhereItFits) {
  if (!device().name().starts_with("cuda") || device().memory().limit < 70'000'000'000)
    GTEST_SKIP() << "it needs a large GPU";
  constexpr int n = 46341;
  Triplets column{n, 1};
  for (int i = 0; i < n; ++i) column.add(i, 0, 1);
  const auto A = column.on<double>(device()), C = A * A.transpose();
  EXPECT_EQ(C.entries(), std::int64_t{n} * n);
  EXPECT_EQ(sum(C.values()).get(), double{n} * n);
  EXPECT_EQ(sum(C.pattern().columns()).get(), std::int64_t{n} * n * (n - 1) / 2);
}

}  // namespace
}  // namespace spargo::test
