#include "device/backend.hpp"
#include "support.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Multigrid);

Values some_values(std::int64_t count, bool complex = false, int seed = 60) {
  return seeded(count, complex, seed);
}

/// Solves, and holds the answer against the serial product.
template <class T = double>
Report solved(const Device& device, const Triplets& matrix, Options options = {}) {
  options.precond = Precond::amg;
  const Values b = some_values(matrix.rows, detail::is_complex_v<T>);
  Vector<T> x;
  Report report = Solver<T>(matrix.on<T>(device), options).solve(Vector<T>(device, narrowed<T>(b)), x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LT(matrix.relative_residual(b, widened(x)), epsilon<T> < 1e-10 ? 1.01e-8 : 2e-5);
  return report;
}

Triplets gallery(const std::string& name, double factor = 1) {
  Triplets matrix = generated(name);
  for (Complex& value : matrix.value) value *= factor;
  return matrix;
}

/// Linear elements for −Δu on a grid whose nodes are moved and numbered at random, cut into simplices. The
/// face x = 0 is held by a spring.
template <int axes>
Triplets random_mesh(int side, std::mt19937& random) {
  using Point = std::array<double, axes>;
  const int nodes = static_cast<int>(std::pow(side, axes));
  std::vector<int> number(nodes), step(axes, 1);
  std::iota(number.begin(), number.end(), 0);
  std::shuffle(number.begin(), number.end(), random);
  for (int a = 1; a < axes; ++a) step[a] = step[a - 1] * side;
  std::vector<Point> place(nodes);
  std::uniform_real_distribution<double> jitter(-0.24, 0.24);
  for (int node = 0; node < nodes; ++node)
    for (int a = 0; a < axes; ++a) place[node][a] = node / step[a] % side + jitter(random);

  Triplets matrix{nodes, nodes};
  const auto add_simplex = [&](const std::vector<int>& corner) {
    // Gauss-Jordan turns the edges into the gradients of the corners' functions.
    std::array<Point, axes> edge;
    std::array<Point, axes + 1> gradient = {};
    for (int k = 0; k < axes; ++k) {
      for (int a = 0; a < axes; ++a) edge[a][k] = place[corner[k + 1]][a] - place[corner[0]][a];
      gradient[k + 1][k] = 1;
    }
    double volume = 1;
    for (int k = 0; k < axes; ++k) {
      int pivot = k;
      for (int i = k; i < axes; ++i) pivot = std::abs(edge[i][k]) > std::abs(edge[pivot][k]) ? i : pivot;
      std::swap(edge[k], edge[pivot]);
      std::swap(gradient[k + 1], gradient[pivot + 1]);
      const double size = edge[k][k];
      volume *= std::abs(size);
      for (int a = 0; a < axes; ++a) edge[k][a] /= size, gradient[k + 1][a] /= size;
      for (int i = 0; i < axes; ++i) {
        const double factor = i == k ? 0 : edge[i][k];
        for (int a = 0; a < axes; ++a)
          edge[i][a] -= factor * edge[k][a], gradient[i + 1][a] -= factor * gradient[k + 1][a];
      }
    }
    for (int k = 1; k <= axes; ++k)
      for (int a = 0; a < axes; ++a) gradient[0][a] -= gradient[k][a];
    for (int i = 0; i <= axes; ++i)
      for (int j = 0; j <= axes; ++j)
        matrix.add(
            number[corner[i]], number[corner[j]],
            volume * std::inner_product(gradient[i].begin(), gradient[i].end(), gradient[j].begin(), 0.0));
  };
  for (int node = 0; node < nodes; ++node) {
    if (node % side == 0) matrix.add(number[node], number[node], 10);
    if (std::any_of(step.begin(), step.end(), [&](int s) { return node / s % side == side - 1; })) continue;
    std::vector<int> path = step;
    do {
      std::vector<int> corner = {node};
      for (const int s : path) corner.push_back(corner.back() + s);
      add_simplex(corner);
    } while (std::next_permutation(path.begin(), path.end()));
  }
  return matrix;
}

// Groups of four, tied strongly within and weakly to the next, can only be aggregated one way. All rows have
// one sum, so smoothing only scales the prolongator.
TEST_P(Multigrid, TwoLevelsMatchTheirDefinition) {
  constexpr int groups = 10, rows = 4 * groups;
  for (const double skew : {0.0, 0.03}) {
    Triplets matrix{rows, rows};
    for (int i = 0; i < rows; ++i) {
      for (int j = i / 4 * 4; j < i / 4 * 4 + 4; ++j) matrix.add(i, j, i == j ? 3.5 : -1);
      matrix.add(i, (i + 4) % rows, -0.1 - skew);
      matrix.add(i, (i + rows - 4) % rows, -0.1 + skew);
    }
    const Solver<double> solver(
        matrix.on<double>(device()),
        {.precond = Precond::amg, .amg = {.smoother = Smoother::l1_jacobi, .coarse_size = groups}});
    const Values b = some_values(rows);
    for (const Mode mode : {Mode::plain, Mode::transposed}) {
      const auto smooth = [&](Values& x) {
        for (int step = 0; step < 2; ++step) {
          const Values product = matrix.times(x, mode);
          for (int i = 0; i < rows; ++i) x[i] += 1.4 / 6.7 * (b[i] - product[i]);
        }
      };
      Values x(rows);
      smooth(x);
      Values corrected = x;
      for (int sweep = 0; sweep < 200; ++sweep) {
        const Values product = matrix.times(corrected, mode);
        for (int i = 0; i < rows; ++i)
          for (int j = i / 4 * 4; j < i / 4 * 4 + 4; ++j) corrected[i] += (b[j] - product[j]) / 2.0;
      }
      for (int i = 0; i < rows; ++i) x[i] += 1.2 * (corrected[i] - x[i]);
      smooth(x);
      EXPECT_TRUE(near(applied(solver.preconditioner(), b, mode), x, 1e-5)) << skew;
    }
  }
}

TEST_P(Multigrid, FewIterationsOnTheGallery) {
  for (const auto& [name, most] : {std::pair{"poisson3d:12", 12},
                                   {"poisson3d:30", 13},
                                   {"poisson2d:150", 15},
                                   {"jump3d:24", 25},
                                   {"aniso2d:100", 20},
                                   {"cloud:16", 14},
                                   {"convdiff3d:20", 20}}) {
    const Report report = solved(device(), gallery(name));
    EXPECT_LE(report.iterations, most) << name;
    EXPECT_EQ(report.method, std::string_view(name).starts_with("conv") ? Method::gmres : Method::cg);
    EXPECT_LE(report.levels.back().rows, 128) << name;
    EXPECT_GT(report.operator_complexity(), 1);
    EXPECT_LT(report.operator_complexity(), 1.8) << name;
  }
}

TEST_P(Multigrid, StoredZerosDoNotMatterToAnUnsymmetricPattern) {
  const Triplets grid = gallery("poisson2d:40");
  Triplets upwind{grid.rows, grid.cols}, padded = upwind;
  for (std::size_t k = 0; k < grid.value.size(); ++k) {
    const int i = grid.row[k], j = grid.column[k];
    const double entry = j == i ? 4 : j == i - 1 ? -2 : j == i + 1 ? 0 : -1;
    padded.add(i, j, entry);
    if (entry != 0) upwind.add(i, j, entry);
  }
  const auto cycled = [&](const Triplets& matrix) {
    return applied(Solver<double>(matrix.on<double>(device()), {.precond = Precond::amg}).preconditioner(),
                   some_values(grid.rows));
  };
  EXPECT_TRUE(near(cycled(upwind), cycled(padded), 1e-4));
  EXPECT_LE(solved(device(), upwind).iterations, 30);
}

TEST_P(Multigrid, FiniteElementsInAnyNumbering) {
  std::mt19937 random(61);
  EXPECT_LE(solved(device(), random_mesh<2>(100, random)).iterations, 25);
  EXPECT_LE(solved(device(), random_mesh<3>(20, random)).iterations, 30);
}

TEST_P(Multigrid, AnySignScaleAndPrecision) {
  const std::int64_t plain = solved(device(), gallery("poisson3d:12")).iterations;
  for (const auto& [factor, precision] : {std::pair{-1.0, "single"}, {1e-60, "double"}, {1e60, "double"}}) {
    const Report report = solved(device(), gallery("poisson3d:12", factor));
    EXPECT_NEAR(report.iterations, plain, 1) << factor;
    EXPECT_NE(report.attempts[0].note.find(precision), std::string::npos);
  }
  EXPECT_NEAR(solved(device(), gallery("poisson3d:12"), {.amg = {.single_precision = false}}).iterations,
              plain, 1);
  EXPECT_LT(solved<float>(device(), gallery("poisson3d:12")).iterations, plain);
}

TEST_P(Multigrid, ComplexHermitianInEveryMode) {
  Triplets matrix = gallery("poisson3d:12");
  const auto phase = [](int i) { return std::polar(1.0, 0.7 * i * i); };
  const int real_iterations = static_cast<int>(solved(device(), matrix).iterations);
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    if (matrix.row[k] != matrix.column[k])
      matrix.value[k] *= phase(matrix.row[k]) * std::conj(phase(matrix.column[k]));
  Values mode(matrix.rows);
  for (int i = 0; i < matrix.rows; ++i) mode[i] = phase(i);
  const Options options{.precond = Precond::amg, .amg = {.near_null_space = Vector<Complex>(device(), mode)}};
  EXPECT_LE(solved<Complex>(device(), matrix, options).iterations, real_iterations + 2);

  const Operator<Complex> M = Solver<Complex>(matrix.on<Complex>(device()), options).preconditioner();
  const Values u = some_values(matrix.rows, true, 1), v = some_values(matrix.rows, true, 2);
  const Values Mu = applied(M, u);
  EXPECT_GT(inner(u, Mu).real(), 0);
  EXPECT_TRUE(near({inner(v, Mu)}, {inner(applied(M, v), u)}, 1e-4));
  Values conjugated = u, wanted = Mu;
  for (int i = 0; i < matrix.rows; ++i) conjugated[i] = std::conj(u[i]), wanted[i] = std::conj(Mu[i]);
  EXPECT_TRUE(near(applied(M, conjugated, Mode::transposed), wanted, 1e-6));
}

TEST_P(Multigrid, RigidBodyModesHelpElasticity) {
  constexpr int side = 10, nodes = side * side * side;
  const Triplets matrix = gallery(fmt::format("elasticity3d:{}", side));
  std::vector<double> places;
  for (int node = 0; node < nodes; ++node)
    for (const int step : {1, side, side * side}) places.push_back(1000 + node / step % side);
  const DenseMatrix<double> coordinates(Device("cpu"), nodes, 3, places, Order::row_major);
  const Report with = solved(device(), matrix, {.amg = {.coordinates = coordinates}}),
               without = solved(device(), matrix);
  EXPECT_NE(with.attempts[0].note.find("6 near-null vectors on nodes of 3 rows"), std::string::npos);
  EXPECT_NE(without.attempts[0].note.find("3 near-null vectors on nodes of 3 rows"), std::string::npos);
  EXPECT_LE(with.iterations, 18);
  EXPECT_LT(with.iterations, without.iterations);
}

TEST_P(Multigrid, UpdatesKeepWhatTheyAreToldTo) {
  const Triplets first = gallery("poisson3d:12");
  Triplets stretched = first;
  for (std::size_t k = 0; k < first.value.size(); ++k) {
    const int distance = std::abs(first.row[k] - first.column[k]);
    stretched.value[k] += distance == 0 ? 200 : distance == 1 ? -100 : 0;
  }
  const Values b = some_values(first.rows);
  const auto levels = [&](const Solver<double>& solver) {
    Vector<double> x;
    const Report report = solver.solve(Vector<double>(device(), narrowed<double>(b)), x);
    EXPECT_TRUE(report.converged());
    return report.levels.at(1).rows;
  };
  const Options options{.precond = Precond::amg};
  Solver<double> solver(first.on<double>(device()), options);
  const Values before = applied(solver.preconditioner(), b);
  const std::int64_t coarse = levels(solver);
  EXPECT_EQ(applied(Solver<double>(first.on<double>(device()), options).preconditioner(), b), before);

  solver.update(stretched.on<double>(device()), Reuse::everything);
  EXPECT_EQ(applied(solver.preconditioner(), b), before);
  solver.update(stretched.on<double>(device()), Reuse::structure);
  EXPECT_NE(applied(solver.preconditioner(), b), before);
  EXPECT_EQ(levels(solver), coarse);
  solver.update(first.on<double>(device()), Reuse::structure);
  EXPECT_EQ(applied(solver.preconditioner(), b), before);
  solver.update(stretched.on<double>(device()), Reuse::nothing);
  EXPECT_GT(levels(solver), coarse);
}

TEST_P(Multigrid, MemoryIsBoundedAndLaterSolvesAllocateNone) {
  detail::Pool& pool = detail::Access::queue(device())->context().pool();
  pool.trim();
  const std::size_t before = pool.use().in_use;
  const SparseMatrix<double> A = read_matrix<double>(device(), "gallery:poisson3d:30");
  const Vector<double> b(device(), A.rows(), 1.0);
  Vector<double> x(device(), A.rows());
  pool.reset_peak();
  const Solver<double> solver(A, {.precond = Precond::amg});
  solver.solve(b, x);
  EXPECT_LT(pool.use().peak - before, 6 * (12 * A.entries() + 8 * A.rows()));
  const std::size_t allocations = pool.device_allocations();
  solver.solve(b, x = 0.0);
  EXPECT_EQ(pool.device_allocations(), allocations);
}

TEST_P(Multigrid, MatricesWithNothingToCoarsen) {
  Triplets diagonal{300, 300};
  for (int i = 0; i < 300; ++i) diagonal.add(i, i, i + 1);
  EXPECT_EQ(solved(device(), diagonal).levels.size(), 1U);
  EXPECT_LE(solved(device(), gallery("poisson3d:4")).iterations, 2);
  diagonal.value[7] = 0;
  Vector<double> x;
  const Report report = Solver<double>(diagonal.on<double>(device()), {.precond = Precond::amg})
                            .solve(Vector<double>(device(), 300, 1.0), x);
  EXPECT_EQ(report.reason, Reason::zero_pivot);
  EXPECT_NE(report.message.find("row 7"), std::string::npos);
}

TEST(MultigridOnHost, OptionsThatDoNotFitAreRefused) {
  const Device cpu("cpu");
  const auto refused = [&](const AmgOptions& amg, const std::vector<std::string>& parts) {
    return refuses(
        [&] {
          Solver<double>(gallery("poisson2d:20").on<double>(cpu), {.precond = Precond::amg, .amg = amg});
        },
        parts);
  };
  EXPECT_TRUE(refused({.block_size = 3}, {"block_size is 3", "400 rows"}));
  EXPECT_TRUE(refused({.coordinates = DenseMatrix<double>(cpu, 400, 2)}, {"400 x 2", "800 unknowns"}));
  EXPECT_TRUE(refused({.near_null_space = Vector<double>(cpu, 399, 1.0)}, {"399 rows", "400"}));
  EXPECT_TRUE(refused({.near_null_space = Vector<double>(cpu, 400)}, {"only zeros"}));
  EXPECT_TRUE(refused({.near_null_space = Vector<double>(cpu, 400, nan)}, {"NaN", "row 0"}));
  EXPECT_TRUE(refused({.near_null_space = Vector<Complex>(cpu, 400, 1.0)}, {"complex"}));
  EXPECT_TRUE(refused({.strength = 2}, {"amg.strength"}));
}

TEST(MultigridOnHost, AutoTakesItWhereItPaysAndLeavesIt) {
  const Device cpu("cpu");
  const auto first = [&](const char* name) {
    return Solver<double>(read_matrix<double>(cpu, name)).precond();
  };
  EXPECT_EQ(first("gallery:poisson2d:250"), Precond::amg);
  EXPECT_EQ(first("gallery:poisson3d:40"), Precond::jacobi);
  EXPECT_EQ(first("gallery:rmat:16"), Precond::jacobi);

  // A near-null vector of noise makes the coarse levels useless.
  const SparseMatrix<double> A = read_matrix<double>(cpu, "gallery:poisson2d:400");
  Vector<double> x;
  const Report report =
      Solver<double>(A,
                     {.amg = {.near_null_space = Vector<double>(cpu, narrowed<double>(some_values(A.rows()))),
                              .steps = 1}})
          .solve(Vector<double>(cpu, A.rows(), 1.0), x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.attempts.at(0).precond, Precond::amg);
  EXPECT_EQ(report.method, Method::direct);
  EXPECT_TRUE(report.levels.empty());
}

}  // namespace
}  // namespace spargo::test
