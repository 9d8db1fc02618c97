#include "precond/preprocessing.hpp"
#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

detail::Preprocessed arranged(const Triplets& matrix, const detail::PreprocessingSteps& steps) {
  const SparseMatrix<double> A = matrix.on<double>(Device("cpu"));
  return detail::preprocessed(*detail::Access::inner(A), steps);
}

TEST(Matching, FindsTheLargestProductThatAnyPermutationHas) {
  constexpr int n = 6;
  std::mt19937 random(40);
  for (int round = 0; round < 300; ++round) {
    std::vector<Values> a(n, Values(n));
    for (Values& row : a)
      for (Complex& entry : row)
        entry = random() % 5 < 2 ? std::pow(round % 2 ? 7.0 : -2.0, random() % 4) : 0;
    std::vector<int> columns(n);
    std::iota(columns.begin(), columns.end(), 0);
    double best = 0, found = 1;
    do {
      double product = 1;
      for (int i = 0; i < n; ++i) product *= std::abs(a[i][columns[i]]);
      best = std::max(best, product);
    } while (std::next_permutation(columns.begin(), columns.end()));

    const detail::Preprocessed result = arranged(Triplets::from_dense(a), {true, true, true});
    for (int k = 0; k < n; ++k) found *= std::abs(a[result.row_order.read(k)][result.column_order.read(k)]);
    ASSERT_EQ(found, best);
    ASSERT_EQ(result.unmatched_row >= 0, best == 0);
    if (best == 0) continue;
    // The two factors are rounded to powers of two.
    for (const Complex& entry : to_complex_host(result.matrix->values())) EXPECT_LE(std::abs(entry), 2);
    for (const Complex& entry : to_complex_host(result.matrix->diagonal())) EXPECT_GE(std::abs(entry), 0.5);
  }
}

TEST(FillOrder, PredictsTheFillOfElimination) {
  std::mt19937 random(41);
  for (const int n : {1, 7, 60, 150}) {
    const Triplets matrix = random_system(n, false, false, random);
    const auto fill = arranged(matrix, {false, false, true}).ordering;
    const auto entries_in = [&](const std::vector<int>& order) {
      std::vector joined(n, std::vector<bool>(n));
      for (std::size_t k = 0; k < matrix.row.size(); ++k)
        joined[matrix.row[k]][matrix.column[k]] = joined[matrix.column[k]][matrix.row[k]] = true;
      int entries = n;
      for (int k = 0; k < n; ++k) {
        for (int i = k + 1; i < n; ++i) {
          if (!joined[order[i]][order[k]]) continue;
          ++entries;
          for (int j = k + 1; j < n; ++j)
            if (joined[order[k]][order[j]]) joined[order[i]][order[j]] = true;
        }
      }
      return entries;
    };
    std::vector<int> natural(n);
    std::iota(natural.begin(), natural.end(), 0);
    EXPECT_EQ(fill->nonzeros, entries_in({fill->vertex.begin(), fill->vertex.end()}));
    EXPECT_LE(fill->nonzeros, entries_in(natural) * (n > 50 ? 0.7 : 1));
  }
}

}  // namespace
}  // namespace spargo::test
