#include "sparse/triangular/triangular.hpp"
#include "device/array.hpp"
#include "support.hpp"

#include <bit>
#include <numeric>
#include <thread>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Triangles);

constexpr Mode modes[] = {Mode::plain, Mode::transposed, Mode::adjoint};

/// Both triangles, with rows of every length up to `longest` and a diagonal that keeps a solve well behaved.
Triplets random_square(int rows, int longest, int reach, bool complex, std::mt19937& random) {
  Triplets matrix{rows, rows};
  for (int i = 0; i < rows; ++i) {
    const auto length = random() % 4 == 0 ? random() % (longest + 1) : random() % 5;
    for (const Complex& entry : random_values(length, complex, random)) {
      const int j = i + static_cast<int>(random() % (2 * reach + 1)) - reach;
      if (j >= 0 && j < rows && j != i)
        matrix.add(i, j, entry / static_cast<double>(std::bit_ceil(4 * length)));
    }
    matrix.add(i, i, {i % 2 ? 2.0 : -1.5, complex ? 0.5 : 0});
  }
  return matrix;
}

/// With `diagonal` in place of the stored one, unless that is empty.
Triplets triangle_of(const Triplets& matrix, Triangle triangle, const Values& diagonal) {
  Triplets part{matrix.rows, matrix.cols};
  for (std::size_t k = 0; k < matrix.value.size(); ++k) {
    const int i = matrix.row[k], j = matrix.column[k];
    if (i == j ? diagonal.empty() : (j < i) == (triangle == Triangle::lower)) part.add(i, j, matrix.value[k]);
  }
  for (int i = 0; i < std::ssize(diagonal); ++i) part.add(i, i, diagonal[i]);
  return part;
}

Triplets bidiagonal(int rows) {
  Triplets matrix{rows, rows};
  for (int i = 1; i < rows; ++i) matrix.add(i, i - 1, -1);
  return matrix;
}

TEST_P(Triangles, EveryKindSolvesRandomSystems) {
  for_each_type([&]<class T>() {
    constexpr bool complex = detail::is_complex_v<T>;
    std::mt19937 random(21);
    for (const auto& [rows, longest, reach] : {std::tuple{1, 1, 1}, {300, 700, 300}, {4000, 12, 4000}}) {
      const Triplets matrix = random_square(rows, longest, reach, complex, random);
      const SparseMatrix<T> A = matrix.on<T>(device());
      Values apart = random_values(rows, complex, random);
      for (Complex& value : apart) value += 3;
      for (const Triangle side : {Triangle::lower, Triangle::upper}) {
        const std::pair<TriangularSolver<T>, Values> kinds[] = {
            {{A, side}, {}},
            {{A, side, Diagonal::unit}, Values(rows, 1)},
            {{A, side, Vector<T>(device(), narrowed<T>(apart))}, apart}};
        for (const auto& [solver, diagonal] : kinds) {
          for (const Mode mode : modes) {
            const Values b = random_values(rows, complex, random);
            Vector<T> x(device(), rows, T(nan)), in_place(device(), narrowed<T>(b));
            solver.solve(in_place, x, mode);
            solver.solve(in_place, in_place, mode);
            EXPECT_LT(triangle_of(matrix, side, diagonal).relative_residual(b, widened(x), mode),
                      8 * epsilon<T>);
            EXPECT_TRUE(in_place.to_host() == x.to_host());
          }
        }
      }
    }
  });
}

TEST_P(Triangles, GridsWithWideLevels) {
  for (const auto& [source, levels] : {std::pair{"gallery:convdiff3d:40", 118}, {"gallery:block3:12", 234}}) {
    const SparseMatrix<double> A = read_matrix<double>(device(), source);
    const Vector<double> b(device(), A.rows(), 1.0);
    for (const Triangle side : {Triangle::lower, Triangle::upper}) {
      const TriangularSolver<double> solver(A, side);
      Vector<double> x;
      solver.solve(b, x);
      EXPECT_EQ(solver.levels(), levels);
      EXPECT_LT(norm_inf((side == Triangle::lower ? A.lower() : A.upper()) * x - b).get(), 1e-12);
    }
  }
}

TEST_P(Triangles, TwoVeryWideLevels) {
  const int half = 300000;
  std::vector<int> rows(half), columns(half);
  std::iota(rows.begin(), rows.end(), half);
  std::iota(columns.rbegin(), columns.rend(), 0);
  const SparseMatrix<double> L(Pattern::from_coo(device(), 2 * half, 2 * half, rows, columns),
                               std::vector(half, 3.0));
  Vector<double> x(device(), 2 * half, 1.0);
  TriangularSolver<double>(L, Triangle::lower, Vector<double>(2 * x)).solve(x, x);
  EXPECT_EQ(sum(x == 0.5).get(), half);
  EXPECT_EQ(sum(x == -0.25).get(), half);
}

TEST_P(Triangles, EmptyRowsDoNotStopTheSolve) {
  const SparseMatrix<double> L(Pattern::from_coo(device(), 3, 3, {2}, {0}), {2});
  Vector<double> x, none;
  TriangularSolver<double>(L, Triangle::lower, Diagonal::unit).solve(Vector<double>(device(), {1, 1, 5}), x);
  EXPECT_EQ(x.to_host(), (std::vector<double>{1, 1, 3}));
  TriangularSolver<double>(L, Triangle::upper, Diagonal::unit).solve(x, x);
  EXPECT_EQ(x.to_host(), (std::vector<double>{1, 1, 3}));
  TriangularSolver<double>(Triplets{}.on<double>(device()), Triangle::lower)
      .solve(Vector<double>(device(), 0), none);
  EXPECT_EQ(none.size(), 0);
}

TEST_P(Triangles, AZeroOrMissingDiagonalNamesItsRow) {
  const SparseMatrix<double> missing(Pattern::from_coo(device(), 3, 3, {0, 1, 2}, {0, 0, 2}), {1, 1, 1});
  const SparseMatrix<double> zero(Pattern::from_coo(device(), 3, 3, {0, 1, 2}, {0, 1, 2}), {1, 0, 1});
  for (const auto& L : {missing, zero})
    EXPECT_TRUE(refuses([&] { return TriangularSolver<double>(L, Triangle::lower); }, {"row 1"}));
  EXPECT_TRUE(refuses(
      [&] {
        return TriangularSolver<double>(zero, Triangle::upper, Vector<double>(device(), {1, 2, 0}));
      },
      {"row 2"}));
}

TEST_P(Triangles, AChainEndsWithAnyNan) {
  for (const int rows : {2, 33, 1000000}) {
    const TriangularSolver<double> solver(bidiagonal(rows).on<double>(device()), Triangle::lower,
                                          Diagonal::unit);
    std::vector<double> b(rows, 1), wanted(rows);
    std::iota(wanted.begin(), wanted.end(), 1);
    Vector<double> x;
    solver.solve(Vector<double>(device(), b), x);
    EXPECT_TRUE(x.to_host() == wanted);
    for (const std::uint64_t bits : {~0ULL, 0xffffffff00000001ULL, 0x7ff0000000000001ULL, ~0ULL >> 1}) {
      b[0] = std::bit_cast<double>(bits);
      solver.solve(Vector<double>(device(), b), x);
      EXPECT_EQ(sum(x != x).get(), rows);
      if (rows > 33) break;
    }
  }
  for_each_type([&]<class T>() {
    std::vector<T> b(70, 1);
    std::fill_n(reinterpret_cast<unsigned char*>(b.data()), sizeof(T), 255);
    Vector<T> x(device(), b);
    TriangularSolver<T>(bidiagonal(70).on<T>(device()), Triangle::lower, Diagonal::unit).solve(x, x);
    EXPECT_EQ(sum(x != x).get(), 70);
  });
}

TEST_P(Triangles, OneAnalysisServesAnyColumns) {
  std::mt19937 random(22);
  const int rows = 1500;
  const Triplets matrix = random_square(rows, 40, 200, true, random),
                 lower = triangle_of(matrix, Triangle::lower, {});
  const TriangularSolver<Complex> solver(matrix.on<Complex>(device()), Triangle::lower);
  for (const Order order : {Order::column_major, Order::row_major}) {
    for (const int columns : {1, 40, 1, 11}) {
      const Mode mode = columns == 11 ? Mode::adjoint : Mode::plain;
      DenseMatrix<Complex> b(device(), rows, columns,
                             random_values(std::size_t{rows} * columns, true, random), order);
      DenseMatrix<Complex> x(device(), rows, columns, Complex(nan));
      solver.solve(b, x, mode);
      for (int j = 0; j < columns; ++j)
        EXPECT_LT(lower.relative_residual(b.column(j).to_host(), x.column(j).to_host(), mode), 1e-14);
      solver.solve(b, b, mode);
      EXPECT_TRUE(b.column(columns - 1).to_host() == x.column(columns - 1).to_host());
    }
  }
}

TEST_P(Triangles, UpdateKeepsTheAnalysis) {
  const auto pattern = [&] { return Pattern::from_coo(device(), 2, 2, {0, 1, 1}, {0, 0, 1}); };
  SparseMatrix<double> L(pattern(), {1, 1, 1});
  TriangularSolver<double> stored(L, Triangle::lower),
      apart(L, Triangle::lower, Vector<double>(device(), {2, 2}));
  const auto answer = [&](const Operator<double>& inverse) {
    Vector<double> x;
    inverse.apply(Vector<double>(device(), {4, 8}), x);
    return widened(x);
  };
  const Operator<double> old = stored;
  L.set_values({4, 2, 3});
  EXPECT_EQ(answer(stored), (Values{4, 4}));
  stored.update(L);
  apart.update(SparseMatrix<double>(pattern(), {4, 2, 3}));
  EXPECT_EQ(answer(stored), (Values{1, 2}));
  EXPECT_EQ(answer(apart), (Values{2, 2}));
  EXPECT_EQ(answer(old), (Values{4, 4}));
  apart.update(L, Vector<double>(device(), {4, 1}));
  EXPECT_EQ(answer(apart), (Values{1, 6}));

  const Operator<double> updated = apart;
  EXPECT_EQ(dynamic_cast<const detail::Triangular&>(*detail::Access::inner(updated)).matrix()->structure(),
            detail::Access::inner(L)->structure());
  EXPECT_TRUE(refuses([&] { stored.update(SparseMatrix<double>(pattern(), {1, 1, 0})); }, {"row 1"}));
  EXPECT_TRUE(refuses([&] { stored.update(L.transpose()); }, {"pattern"}));
  EXPECT_EQ(answer(stored), (Values{1, 2}));
}

TEST_P(Triangles, ThreadsAndStreamsShareOneSolver) {
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:cloud:14");
  const TriangularSolver<double> solver(A, Triangle::upper);
  const Vector<double> b = sin(A.diagonal());
  Vector<double> wanted;
  solver.solve(b, wanted);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int k = 0; k < 4; ++k) {
    threads.emplace_back([&, k] {
      // Every other entry, times a power of two of its own.
      Vector<double> room(k % 2 ? device() : device().on(Stream(device())), 2 * A.rows());
      VectorView<double> x = room.slice(0, A.rows(), 2);
      for (int run = 0; run < 10; ++run) {
        x = b * (1 << (k + run));
        solver.solve(x, x);
        EXPECT_EQ(sum(x != wanted * (1 << (k + run))).get(), 0);
      }
    });
  }
}

TEST_P(Triangles, MisuseIsRefused) {
  const SparseMatrix<double> wide = Triplets::from_dense({{1, 2, 3}}).on<double>(device()),
                             L = bidiagonal(2).on<double>(device());
  Vector<double> two(device(), 2, 1.0), three(device(), 3, 1.0);
  EXPECT_TRUE(refuses([&] { return TriangularSolver<double>(wide, Triangle::upper); }, {"1 x 3"}));
  EXPECT_TRUE(refuses([&] { return TriangularSolver<double>(L, Triangle::lower, three); }, {"length 3"}));
  const TriangularSolver<double> solver(L, Triangle::lower, two);
  EXPECT_TRUE(refuses([&] { solver.solve(three, two); }, {"b has length 3"}));
  EXPECT_TRUE(refuses([&] { solver.solve(two, three); }, {"x has length 3"}));
  DenseMatrix<double> narrow(device(), 2, 1);
  EXPECT_TRUE(
      refuses([&] { solver.solve(DenseMatrix<double>(device(), 2, 2), narrow); }, {"2 x 2", "2 x 1"}));
}

TEST_P(Triangles, TheSameBitsWhileAnotherStreamIsBusy) {
  const bool on_gpu = detail::Access::queue(device())->context().info().gpu;
  const SparseMatrix<double> A =
      read_matrix<double>(device(), on_gpu ? "gallery:cloud:40" : "gallery:cloud:16");
  const TriangularSolver<double> solver(A, Triangle::lower);
  const Vector<double> b = sin(A.diagonal());
  Vector<double> first, x, busy(device().on(Stream(device())), on_gpu ? 1 << 25 : 1 << 12, 1.0);
  Vector<int> differences(device(), A.rows());
  solver.solve(b, first);
  for (int run = 0; run < (on_gpu ? 1000 : 20); ++run) {
    busy = sin(busy) + cos(busy);
    solver.solve(b, x);
    differences += x != first;
    x = nan;
  }
  EXPECT_EQ(sum(differences).get(), 0);
}

}  // namespace
}  // namespace spargo::test
