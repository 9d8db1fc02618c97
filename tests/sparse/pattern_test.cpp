#include "support.hpp"

#include <map>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Patterns);

TEST_P(Patterns, CsrInAnyOrderWithRepeats) {
  const std::vector<int> offsets = {0, 3, 5};
  const std::vector<std::size_t> columns = {1, 0, 0, 1, 0};
  const Pattern pattern = Pattern::from_csr(device(), 2, 2, offsets, columns);
  EXPECT_EQ(pattern.given_entries(), 5);
  EXPECT_EQ(pattern.entries(), 4);
  const SparseMatrix<double> S(pattern, {1, 1, 3, 3, 1});
  const Csr<double> csr = S.to_csr();
  EXPECT_EQ(csr.row_offsets, (std::vector<std::int64_t>{0, 2, 4}));
  EXPECT_EQ(csr.columns, (std::vector{0, 1, 0, 1}));
  EXPECT_EQ(csr.values, (std::vector<double>{4, 1, 1, 3}));
  EXPECT_EQ(S.diagonal().to_host(), (std::vector<double>{4, 3}));
  EXPECT_TRUE(S.is_symmetric());
}

TEST_P(Patterns, RandomCooMatchesAMap) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 30; ++trial) {
    Triplets matrix{1 + static_cast<int>(random() % 300), 1 + static_cast<int>(random() % 300)};
    for (const Complex& value : random_values(random() % 4000, false, random))
      matrix.add(static_cast<int>(random() % matrix.rows), static_cast<int>(random() % matrix.cols), value);
    if (trial % 3 == 1) std::sort(matrix.column.begin(), matrix.column.end());
    if (trial % 6 < 2) std::sort(matrix.row.begin(), matrix.row.end());
    std::map<std::pair<int, int>, double> merged;
    for (std::size_t k = 0; k < matrix.value.size(); ++k)
      merged[{matrix.row[k], matrix.column[k]}] += matrix.value[k].real();

    SparseMatrix<double> A(Pattern::from_coo(device(), matrix.rows, matrix.cols, matrix.row, matrix.column));
    A.set_values(Vector<double>(device(), narrowed<double>(matrix.value)));
    for (const Coo<double>& coo : {A.to_coo(), A.transpose().transpose().to_coo()}) {
      ASSERT_EQ(coo.values.size(), merged.size());
      std::size_t k = 0;
      for (const auto& [place, value] : merged) {
        ASSERT_EQ(std::tuple(coo.row_ids[k], coo.column_ids[k], coo.values[k]),
                  std::tuple(place.first, place.second, value));
        ++k;
      }
    }
  }
}

TEST_P(Patterns, FaultsAreRefusedWithTheirPosition) {
  const auto csr = [&](const Indices& offsets, const Indices& columns) {
    return Pattern::from_csr(device(), 2, 2, offsets, columns);
  };
  EXPECT_TRUE(refuses([&] { csr({0, 1, 3}, {0, 1, 2}); }, {"position 2", "column 2"}));
  EXPECT_TRUE(refuses([&] { csr({0, 1, 2}, {0, -1}); }, {"position 1", "column -1"}));
  EXPECT_TRUE(refuses([&] { csr({0, 1, 2}, {std::int64_t{1} << 32, 0}); }, {"position 0", "4294967296"}));
  EXPECT_TRUE(refuses([&] { csr({0, 3, 2}, {0, 1}); }, {"fall", "position 2"}));
  EXPECT_TRUE(refuses([&] { csr({0, 1, 1}, {0, 1}); }, {"position 2", "2 entries"}));
  EXPECT_TRUE(refuses([&] { csr({1, 2, 3}, {0, 1}); }, {"position 0"}));
  EXPECT_TRUE(refuses([&] { csr({0, 2}, {0, 1}); }, {"3 row offsets"}));
  EXPECT_TRUE(refuses([&] { Pattern::from_coo(device(), 2, 2, {0, 2}, {0, 0}); }, {"position 1", "row 2"}));
  EXPECT_TRUE(refuses(
      [&] {
        Pattern::from_coo(device(), 2, 2, {0, 1}, {0});
      },
      {"2 row indices", "1 column"}));
  EXPECT_TRUE(refuses([&] { Pattern::from_coo(device(), std::int64_t{1} << 31, 2, {}, {}); }, {"too large"}));
  EXPECT_TRUE(refuses(
      [&] {
        return SparseMatrix<double>(csr({0, 1, 2}, {0, 1}), {1});
      },
      {"2 entries", "1 values"}));
}

TEST_P(Patterns, ACopyKeepsTheOldValues) {
  SparseMatrix<double> A(Pattern::from_coo(device(), 1, 1, {0}, {0}));
  Vector<double> values(device(), {2});
  A.set_values(values);
  values = 9.0;
  const SparseMatrix<double> copy = A;
  A.set_values({3});
  EXPECT_EQ(copy.to_csr().values, std::vector{2.0});
  EXPECT_EQ(A.to_csr().values, std::vector{3.0});
}

TEST_P(Patterns, SymmetryIsOfTheValues) {
  const Complex i(0, 1);
  const auto matrix = [&](const std::vector<Values>& dense) {
    return Triplets::from_dense(dense).on<Complex>(device());
  };
  EXPECT_TRUE(matrix({{1, i}, {i, 2}}).is_symmetric());
  EXPECT_FALSE(matrix({{1, i}, {i, 2}}).is_hermitian());
  EXPECT_TRUE(matrix({{1, i}, {-i, 2}}).is_hermitian());
  EXPECT_FALSE(matrix({{i, 0}, {0, 2}}).is_hermitian());
  EXPECT_FALSE(matrix({{1, 0}, {1, 2}}).is_symmetric(0.5));
  EXPECT_FALSE(matrix({{1, 0, 0}, {0, 1, 0}}).is_symmetric());
  EXPECT_FALSE(matrix({{1, 1 + 1e-9}, {1, 2}}).is_symmetric());
  EXPECT_TRUE(matrix({{1, 1 + 1e-9}, {1, 2}}).is_symmetric(1e-8));
  EXPECT_TRUE(
      SparseMatrix<Complex>(Pattern::from_coo(device(), 2, 2, {0, 0}, {0, 1}), {1, 0}).is_symmetric());
  EXPECT_EQ(dense_of(matrix({{1, i, 3}}).adjoint()), (Values{1, -i, 3}));
}

}  // namespace
}  // namespace spargo::test
