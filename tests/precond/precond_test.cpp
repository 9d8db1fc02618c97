// Each preconditioner against a dense serial version of its definition.

#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Preconditioners);

using Dense = std::vector<Values>;
using Keep = std::function<bool(int i, int j)>;

Dense rows_of(const Triplets& matrix) {
  Dense dense(matrix.rows, Values(matrix.cols));
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    dense[matrix.row[k]][matrix.column[k]] += matrix.value[k];
  return dense;
}

/// The product L U of ILU(levels), for the entries that `keep` lets in, with rows taken in that order.
Triplets incomplete_product(const Triplets& matrix, int levels, const Keep& keep,
                            std::vector<int> order = {}) {
  const int n = matrix.rows;
  if (order.empty()) order.resize(n), std::iota(order.begin(), order.end(), 0);
  Dense a = rows_of(matrix);
  std::vector level(n, std::vector(n, 1000));
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    if (keep(matrix.row[k], matrix.column[k])) level[matrix.row[k]][matrix.column[k]] = 0;
  const auto at = [&](auto& table, int i, int j) -> auto& { return table[order[i]][order[j]]; };
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < i; ++k) {
      if (at(level, i, k) > levels) continue;
      at(a, i, k) /= at(a, k, k);
      for (int j = k + 1; j < n; ++j) {
        at(a, i, j) -= at(a, i, k) * at(a, k, j);
        if (at(level, k, j) <= levels)
          at(level, i, j) = std::min(at(level, i, j), at(level, i, k) + at(level, k, j) + 1);
      }
    }
    for (int j = 0; j < n; ++j)
      if (at(level, i, j) > levels) at(a, i, j) = 0;
  }
  Triplets product{n, n};
  for (int i = 0; i < n; ++i)
    for (int k = 0; k <= i; ++k)
      for (int j = k; j < n; ++j)
        if (const Complex term = (k == i ? 1 : at(a, i, k)) * at(a, k, j); term != 0.0)
          product.add(order[i], order[j], term);
  return product;
}

bool all(int, int) { return true; }

std::vector<int> by_first_fit_colour(const Triplets& matrix) {
  const Dense a = rows_of(matrix);
  std::vector<int> colour(matrix.rows), order(matrix.rows);
  for (int i = 0; i < matrix.rows; ++i)
    for (int j = 0; j < i; ++j)
      if (colour[j] == colour[i] && (a[i][j] != 0.0 || a[j][i] != 0.0)) ++colour[i], j = -1;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int i, int j) { return colour[i] < colour[j]; });
  return order;
}

/// Whether the preconditioner is the inverse of `wanted` in every mode, once it has been updated from other
/// values.
template <class T = Complex>
void expect_inverse_of(const Triplets& wanted, const Device& device, const Triplets& matrix,
                       const Options& options) {
  std::mt19937 random(31);
  const SparseMatrix<T> A = matrix.on<T>(device);
  Solver<T> solver(SparseMatrix<T>(T(3) * A), options);
  solver.update(A);
  for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
    const Values b = random_values(matrix.rows, detail::is_complex_v<T>, random);
    EXPECT_LT(wanted.relative_residual(b, applied(solver.preconditioner(), b, mode), mode), 50 * epsilon<T>);
  }
}

Triplets sample(int rows, bool complex = true, bool hermitian = false) {
  std::mt19937 random(30);
  return random_system(rows, complex, hermitian, random);
}

TEST_P(Preconditioners, Ilu0AndIc0) {
  for_each_type([&]<class T>() {
    for (const Precond precond : {Precond::ilu0, Precond::ic0}) {
      const Triplets matrix = sample(120, detail::is_complex_v<T>, precond == Precond::ic0);
      expect_inverse_of<T>(incomplete_product(matrix, 0, all), device(), matrix, {.precond = precond});
    }
  });
}

TEST_P(Preconditioners, LongRowsAndManyColours) {
  Triplets matrix = sample(150);
  for (int i = 0; i < 150; ++i)
    for (int j = 0; j < 150; ++j)
      if (i == 3 || i == 149 || j == 140 || (i >= 50 && i < 90 && j >= 50 && j < 90))
        matrix.add(i, j, 1.0 / 512);
  expect_inverse_of(incomplete_product(matrix, 0, all), device(), matrix, {.precond = Precond::ilu0});
  expect_inverse_of(incomplete_product(matrix, 0, all, by_first_fit_colour(matrix)), device(), matrix,
                    {.precond = Precond::ilu0, .ilu0 = {.multicolour = true}});
}

TEST_P(Preconditioners, LevelsOfFill) {
  const Triplets matrix = sample(100);
  for (const int levels : {0, 1, 3})
    expect_inverse_of(incomplete_product(matrix, levels, all), device(), matrix,
                      {.precond = Precond::iluk, .iluk = {.levels = levels}});
  expect_inverse_of(matrix, device(), matrix, {.precond = Precond::iluk, .iluk = {.levels = 100}});
  expect_inverse_of(incomplete_product(matrix, 1, all, by_first_fit_colour(matrix)), device(), matrix,
                    {.precond = Precond::iluk, .iluk = {.multicolour = true}});
}

TEST_P(Preconditioners, BlockIlu) {
  const Triplets matrix = sample(100);
  const Keep given = [](int i, int j) { return (i < 1) == (j < 1) && (i < 70) == (j < 70); };
  expect_inverse_of(incomplete_product(matrix, 0, given), device(), matrix,
                    {.precond = Precond::block_ilu, .block_ilu = {.offsets = {0, 1, 70, 100}}});
  expect_inverse_of(incomplete_product(matrix, 2, [](int i, int j) { return i / 40 == j / 40; }), device(),
                    matrix, {.precond = Precond::block_ilu, .block_ilu = {.size = 40, .levels = 2}});
  const Triplets larger = sample(300);
  expect_inverse_of(incomplete_product(larger, 0, [](int i, int j) { return i / 256 == j / 256; }), device(),
                    larger, {.precond = Precond::block_ilu});
}

TEST_P(Preconditioners, BlockJacobi) {
  const auto blocks = [](const Triplets& matrix, int size) {
    Triplets part{matrix.rows, matrix.rows};
    for (std::size_t k = 0; k < matrix.value.size(); ++k)
      if (matrix.row[k] / size == matrix.column[k] / size)
        part.add(matrix.row[k], matrix.column[k], matrix.value[k]);
    return part;
  };
  const Triplets matrix = sample(70),
                 exchanged = Triplets::from_dense({{0, 2, 0, 9}, {0, 1, 4, 9}, {1, 1, 0, 9}, {9, 9, 9, 2}});
  expect_inverse_of(blocks(matrix, 4), device(), matrix, {.precond = Precond::block_jacobi});
  expect_inverse_of(blocks(matrix, 32), device(), matrix,
                    {.precond = Precond::block_jacobi, .block_jacobi = {.size = 32}});
  expect_inverse_of<float>(blocks(exchanged, 3), device(), exchanged,
                           {.precond = Precond::block_jacobi, .block_jacobi = {.offsets = {0, 3, 4}}});

  const Coo<Complex> coo = read_matrix<Complex>(Device("cpu"), "gallery:block3:4").to_coo();
  const Triplets nodes{192, 192, coo.row_ids, coo.column_ids, coo.values};
  expect_inverse_of(blocks(nodes, 3), device(), nodes, {.precond = Precond::block_jacobi});
}

TEST_P(Preconditioners, EnoughSweepsAreExactAndOneIsItsFormula) {
  const Triplets matrix = sample(60);
  expect_inverse_of(incomplete_product(matrix, 0, all), device(), matrix,
                    {.precond = Precond::ilu0, .ilu0 = {.sweeps = 25}});
  const SparseMatrix<double> L = Triplets::from_dense({{1, 0, 0}, {1, 1, 0}, {0, 1, 1}}).on<double>(device());
  const Solver<double> once(L, {.precond = Precond::ilu0, .ilu0 = {.sweeps = 1}});
  EXPECT_EQ(applied(once.preconditioner(), {1, 2, 4}), (Values{1, 1, 2}));
}

TEST_P(Preconditioners, ChebyshevHasTheChebyshevResidual) {
  const Triplets matrix = sample(80);
  const Dense a = rows_of(matrix);
  std::mt19937 random(32);
  for (const int degree : {1, 4}) {
    const Solver<Complex> solver(matrix.on<Complex>(device()),
                                 {.precond = Precond::chebyshev, .chebyshev = {degree, 0.5, 2.5}});
    for (const Mode mode : {Mode::plain, Mode::adjoint}) {
      // The residual is T(1.5 − A D⁻¹) b / T(1.5), with T of one degree more.
      const Values b = random_values(80, true, random);
      Values now = b, before(80);
      for (int k = 0; k <= degree; ++k) {
        Values scaled(80);
        for (int i = 0; i < 80; ++i)
          scaled[i] = now[i] / (mode == Mode::plain ? a[i][i] : std::conj(a[i][i]));
        const Values product = matrix.times(scaled, mode);
        for (int i = 0; i < 80; ++i)
          before[i] = (k == 0 ? 1.0 : 2.0) * (1.5 * now[i] - product[i]) - before[i];
        std::swap(now, before);
      }
      for (int i = 0; i < 80; ++i) now[i] = b[i] - now[i] / std::cosh((degree + 1) * std::acosh(1.5));
      EXPECT_TRUE(near(matrix.times(applied(solver.preconditioner(), b, mode), mode), now, 1e-13));
    }
  }
}

TEST_P(Preconditioners, IlutWithNothingDroppedIsTheInverse) {
  for_each_type([&]<class T>() {
    Triplets matrix = sample(80, detail::is_complex_v<T>);
    for (int& column : matrix.column) column = (column * 7 + 1) % 80;
    expect_inverse_of<T>(matrix, device(), matrix,
                         {.precond = Precond::ilut, .ilut = {.drop = 0, .fill = 100}});
  });
  const Triplets matrix = sample(80);
  expect_inverse_of(matrix, device(), matrix,
                    {.precond = Precond::ilut,
                     .ilut = {.drop = 0, .fill = 100, .scale = false, .match = false, .reorder = false}});
}

Report solved_for_ones(const SparseMatrix<double>& A, const Options& options) {
  Vector<double> x;
  return Solver<double>(A, options).solve(A * Vector<double>(A.device(), A.rows(), 1.0), x);
}

TEST_P(Preconditioners, IlutKeepsItsCapAndNeedsItsMatching) {
  Triplets matrix = sample(600, false);
  for (std::size_t k = 0; k < matrix.value.size(); ++k) {
    matrix.value[k] *= std::pow(10.0, matrix.row[k] % 3 - matrix.column[k] % 13);
    matrix.column[k] = (matrix.column[k] * 7 + 1) % 600;
  }
  const SparseMatrix<double> A = matrix.on<double>(device());
  for (const double fill : {1.0, 3.0}) {
    const Report report =
        solved_for_ones(A, {.precond = Precond::ilut, .max_iters = 30, .ilut = {.fill = fill}});
    ASSERT_TRUE(report.converged()) << report;
    const std::string& note = report.attempts[0].note;
    EXPECT_NE(note.find("on the host"), std::string::npos);
    EXPECT_LE(std::stod(note.substr(note.find("into ") + 5)), fill);
  }
  EXPECT_FALSE(
      solved_for_ones(A, {.precond = Precond::ilut, .max_iters = 30, .ilut = {.fill = 3, .match = false}})
          .converged());
}

TEST_P(Preconditioners, IlutRaisesASmallPivot) {
  const SparseMatrix<double> A = Triplets::from_dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}).on<double>(device());
  Options options{.precond = Precond::ilut, .ilut = {.match = false, .reorder = false}};
  const Report guarded = solved_for_ones(A, options);
  EXPECT_TRUE(guarded.converged());
  EXPECT_NE(guarded.attempts[0].note.find("raised: 1"), std::string::npos) << guarded;
  options.ilut.pivot_floor = 0;
  EXPECT_EQ(solved_for_ones(A, options).reason, Reason::zero_pivot);
}

TEST_P(Preconditioners, Ilu0AddsAMissingDiagonalEntry) {
  const SparseMatrix<double> A(Pattern::from_coo(device(), 2, 2, {0, 0, 1}, {0, 1, 0}), {2, 1, 1});
  EXPECT_EQ(applied(Solver<double>(A, {.precond = Precond::ilu0}).preconditioner(), {0, 1})[1], 1 / -0.5);
}

TEST_P(Preconditioners, Ic0ShiftsPastANegativePivot) {
  // Kershaw, 1978.
  const SparseMatrix<double> A =
      Triplets::from_dense({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}})
          .on<double>(device());
  for (const double sign : {1, -1}) {
    const Report report = solved_for_ones(sign * A, {.method = Method::cg, .precond = Precond::ic0});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_EQ(report.shift, 0.256);
    EXPECT_NE(report.attempts[0].note.find("0.256"), std::string::npos);
  }
}

TEST_P(Preconditioners, AFailureIsAReportThatNamesItsCause) {
  const auto expect = [&](const Dense& dense, const Options& options, Reason reason, const char* part) {
    const Report report = solved_for_ones(Triplets::from_dense(dense).on<double>(device()), options);
    EXPECT_EQ(std::pair(report.reason, report.precond), std::pair(reason, options.precond));
    EXPECT_NE(report.message.find(part), std::string::npos) << report;
  };
  const Dense pivotless = {{1, 1, 0}, {1, 1, 1}, {0, 1, 1}};
  for (const Precond precond : {Precond::ilu0, Precond::iluk, Precond::block_ilu})
    expect(pivotless, {.precond = precond}, Reason::zero_pivot, "row 1");
  expect(pivotless, {.precond = Precond::block_jacobi, .block_jacobi = {.size = 2}}, Reason::zero_pivot,
         "row 0");
  expect({{1, 1}, {1, 0}}, {.precond = Precond::chebyshev}, Reason::zero_pivot, "row 1");
  expect({{1, 2}, {3, 4}}, {.precond = Precond::ic0}, Reason::indefinite, "Hermitian");
  expect({{1, 2}, {2, -1}}, {.precond = Precond::ic0}, Reason::indefinite, "both signs");
}

TEST_P(Preconditioners, EachBeatsJacobiOnAGridAndTakesAnEmptyMatrix) {
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:poisson3d:14");
  const std::int64_t plain = solved_for_ones(A, {.precond = Precond::jacobi}).iterations;
  for (const Options& options : std::vector<Options>{{.precond = Precond::chebyshev},
                                                     {.precond = Precond::ilu0},
                                                     {.precond = Precond::ic0},
                                                     {.precond = Precond::ic0, .ic0 = {.multicolour = true}},
                                                     {.precond = Precond::ic0, .ic0 = {.sweeps = 2}},
                                                     {.precond = Precond::iluk},
                                                     {.precond = Precond::ilut},
                                                     {.precond = Precond::block_ilu},
                                                     {.precond = Precond::block_jacobi}}) {
    const Report report = solved_for_ones(A, options);
    EXPECT_TRUE(report.converged() && report.attempts.size() == 1) << report;
    if (options.precond != Precond::block_jacobi) {
      EXPECT_LT(report.iterations, plain) << report;
    }
    EXPECT_TRUE(solved_for_ones(Triplets{}.on<double>(device()), options).converged());
  }
}

TEST_P(Preconditioners, OptionsOutOfRangeAreRefused) {
  const SparseMatrix<double> A = sample(10, false).on<double>(device());
  const std::pair<Options, const char*> cases[] = {
      {{.block_jacobi = {.size = 33}}, "block_jacobi.size"},
      {{.block_jacobi = {.size = 2, .offsets = {0, 10}}}, "both"},
      {{.block_ilu = {.offsets = {0, 6, 4, 10}}}, "position 2"},
      {{.precond = Precond::block_ilu, .block_ilu = {.offsets = {0, 4}}}, "10 rows"},
      {{.chebyshev = {.lowest = 2, .highest = 1}}, "chebyshev.highest"},
      {{.ic0 = {.sweeps = -1}}, "ic0.sweeps"},
      {{.ilut = {.fill = 0.5}}, "ilut.fill"},
      {{.method = Method::direct, .precond = Precond::ilu0}, "cannot take"}};
  for (const auto& one : cases)
    EXPECT_TRUE(refuses([&] { return Solver<double>(A, one.first); }, {one.second}));
}

}  // namespace
}  // namespace spargo::test
