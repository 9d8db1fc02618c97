#include "assembled.hpp"

#include <future>
#include <set>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Schwarz);

/// By Gaussian elimination, for a matrix that needs no pivoting.
Values dense_solve(std::vector<Values> a, Values b) {
  const auto n = std::ssize(b);
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      const Complex factor = i == k ? 0 : a[i][k] / a[k][k];
      for (int j = k; j < n; ++j) a[i][j] -= factor * a[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (int i = 0; i < n; ++i) b[i] /= a[i][i];
  return b;
}

/// The definition, with exact solves on the subdomains.
Values serial_schwarz(const Triplets& matrix, const SchwarzOptions& options, const Values& r) {
  std::vector dense(matrix.rows, Values(matrix.rows));
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    dense[matrix.row[k]][matrix.column[k]] += matrix.value[k];
  Values z(matrix.rows);
  for (std::size_t block = 0; block + 1 < options.offsets.size(); ++block) {
    const auto is_own = [&](int row) {
      return row >= options.offsets[block] && row < options.offsets[block + 1];
    };
    std::set<int> rows;
    for (int row = 0; row < matrix.rows; ++row)
      if (is_own(row)) rows.insert(row);
    for (int layer = 0; layer < options.overlap; ++layer) {
      const std::set<int> before = rows;
      for (std::size_t k = 0; k < matrix.value.size(); ++k)
        if (before.contains(matrix.row[k])) rows.insert(matrix.column[k]);
    }
    std::vector<Values> local;
    Values side;
    for (const int i : rows) {
      side.push_back(r[i]);
      local.emplace_back();
      for (const int j : rows) local.back().push_back(dense[i][j]);
    }
    const Values solution = dense_solve(local, side);
    auto value = solution.begin();
    for (const int i : rows) {
      if (is_own(i) || options.variant == SchwarzVariant::symmetric) z[i] += *value;
      ++value;
    }
  }
  return z;
}

Report solved_with_schwarz(const Device& device, const Triplets& matrix, const SchwarzOptions& schwarz,
                           Method method = Method::automatic) {
  const Values b = seeded(matrix.rows);
  Vector<double> x;
  Report report = Solver<double>(matrix.on<double>(device),
                                 {.method = method, .precond = Precond::schwarz, .schwarz = schwarz})
                      .solve(Vector<double>(device, narrowed<double>(b)), x);
  EXPECT_TRUE(report.converged() && report.attempts.size() == 1) << report;
  EXPECT_LT(matrix.relative_residual(b, widened(x)), 1.01e-8);
  return report;
}

TEST_P(Schwarz, MatchesItsDefinition) {
  for_each_type([&]<class T>() {
    std::mt19937 random(90);
    const Triplets matrix = random_system(90, detail::is_complex_v<T>, false, random);
    const Values r = random_values(90, detail::is_complex_v<T>, random);
    for (const SchwarzVariant variant : {SchwarzVariant::restricted, SchwarzVariant::symmetric}) {
      for (const int overlap : {0, 1, 2}) {
        const SchwarzOptions options{.offsets = {0, 1, 8, 50, 90},
                                     .overlap = overlap,
                                     .variant = variant,
                                     .inner = Options{.method = Method::direct}};
        const Solver<T> solver(matrix.on<T>(device()), {.precond = Precond::schwarz, .schwarz = options});
        EXPECT_TRUE(
            near(applied(solver.preconditioner(), r), serial_schwarz(matrix, options, r), 20 * epsilon<T>));
      }
    }
  });
}

TEST_P(Schwarz, AnInnerIterationApproachesTheExactOne) {
  std::mt19937 random(91);
  const Triplets matrix = random_system(90, false, false, random);
  const Values r = random_values(90, false, random);
  const SchwarzOptions options{
      .offsets = {0, 40, 90},
      .inner = Options{.method = Method::gmres, .precond = Precond::jacobi, .rtol = 1e-12}};
  const Solver<double> solver(matrix.on<double>(device()), {.precond = Precond::schwarz, .schwarz = options});
  EXPECT_TRUE(near(applied(solver.preconditioner(), r), serial_schwarz(matrix, options, r), 1e-10));
}

TEST_P(Schwarz, OverlapSavesIterationsAndCgGetsTheSymmetricForm) {
  const Triplets matrix = generated("poisson2d:40");
  const auto with = [&](int overlap, Method method) {
    return solved_with_schwarz(device(), matrix,
                               {.size = 200, .overlap = overlap, .inner = Options{.method = Method::direct}},
                               method);
  };
  const Report symmetric = with(2, Method::automatic), restricted = with(2, Method::gmres);
  EXPECT_EQ(symmetric.method, Method::cg);
  EXPECT_TRUE(symmetric.attempts[0].note.starts_with("Symmetric Schwarz on 8 subdomains")) << symmetric;
  EXPECT_TRUE(restricted.attempts[0].note.starts_with("Restricted")) << restricted;
  EXPECT_LT(symmetric.iterations, 0.7 * with(0, Method::cg).iterations);
  EXPECT_LT(restricted.iterations, 0.7 * with(0, Method::gmres).iterations);
}

TEST(SchwarzOnHost, TakesAnyInnerSolverToAnyDepth) {
  const Device cpu("cpu");
  const Triplets matrix = interior_of(conduction(40, 1e-9, 100));
  const Options exact_schwarz{.precond = Precond::schwarz,
                              .schwarz = {.size = 50, .inner = Options{.method = Method::direct}}};
  const std::pair<Options, Method> cases[] = {
      {{.precond = Precond::chebyshev}, Method::cg},
      {{.ic0 = {.multicolour = true}}, Method::cg},
      {{.precond = Precond::ilut}, Method::gmres},
      {{.precond = Precond::amg, .amg = {.coarse_size = 300, .coarse_solver = exact_schwarz}}, Method::cg},
      {exact_schwarz, Method::cg},
      {{.precond = Precond::schwarz, .schwarz = {.variant = SchwarzVariant::restricted}}, Method::gmres},
      {{.method = Method::cg, .precond = Precond::ic0, .max_iters = 3}, Method::gmres},
      {{.rtol = 1e-2}, Method::gmres}};
  for (const auto& [inner, outer] : cases)
    EXPECT_EQ(solved_with_schwarz(cpu, matrix, {.size = 400, .inner = inner}).method, outer);
}

TEST(SchwarzOnHost, ADenseRowStaysOutOfTheOverlap) {
  const Triplets matrix = bordered(generated("poisson2d:60"), true);
  const Report report = solved_with_schwarz(Device("cpu"), matrix, {.size = 600, .overlap = 2});
  EXPECT_NE(report.attempts[0].note.find("with 1.3"), std::string::npos) << report;
}

TEST(SchwarzOnHost, ManyThreadsShareOneSolver) {
  const Device cpu("cpu");
  const Solver<double> solver(
      generated("convdiff3d:8").on<double>(cpu),
      {.precond = Precond::schwarz,
       .schwarz = {.size = 100, .inner = Options{.method = Method::bicgstab, .max_iters = 2}}});
  const auto solve = [&] {
    Vector<double> x;
    EXPECT_TRUE(solver.solve(Vector<double>(cpu, 512, 1.0), x).converged());
    return x.to_host();
  };
  std::vector<std::future<std::vector<double>>> results(6);
  for (auto& result : results) result = std::async(std::launch::async, solve);
  for (auto& result : results) EXPECT_EQ(result.get(), solve());
}

TEST(SchwarzOnHost, FailuresAndBadOptionsNameTheirCause) {
  const Device cpu("cpu");
  const SparseMatrix<double> A = Triplets::from_dense({{0, 1}, {1, 0}}).on<double>(cpu);
  Vector<double> x;
  const Report report = Solver<double>(A, {.precond = Precond::schwarz, .schwarz = {.size = 1, .overlap = 0}})
                            .solve(Vector<double>(cpu, 2, 1.0), x);
  EXPECT_EQ(report.reason, Reason::zero_pivot);
  EXPECT_TRUE(report.message.starts_with("In the subdomains")) << report;

  const std::pair<SchwarzOptions, const char*> cases[] = {
      {{.overlap = -1}, "schwarz.overlap must be from 0 to 100"},
      {{.size = 1, .offsets = {0, 2}}, "both"},
      {{.offsets = {0, 3}}, "2 rows"},
      {{.inner = Options{.ilut = {.fill = 0}}}, "in schwarz.inner: ilut.fill"},
      {{.inner = Options{.method = Method::direct, .precond = Precond::amg}}, "cannot take precond amg"},
      {{.inner = Options{.precond = Precond::custom}}, "custom"},
      {{.inner = Options{.null_space = Vector<double>(cpu, 2, 1.0)}}, "schwarz.inner cannot take null_space"},
      {{.inner = Options{.block_ilu = {.offsets = {0, 2}}}}, "block_ilu.offsets"}};
  for (const auto& one : cases)
    EXPECT_TRUE(
        refuses([&] { return Solver<double>(A, {.precond = Precond::schwarz, .schwarz = one.first}); },
                {one.second}));
}

TEST(SchwarzOnHost, TooMuchOverlapIsRefusedBeforeItIsAllocated) {
  const Device cpu("cpu");
  const SparseMatrix<double> A = read_matrix<double>(cpu, "gallery:poisson3d:30");
  const std::size_t limit = cpu.memory().limit;
  cpu.set_memory_limit(cpu.memory().in_use + 100'000'000);
  EXPECT_THROW(Solver<double>(A, {.precond = Precond::schwarz, .schwarz = {.size = 1, .overlap = 100}}),
               OutOfMemory);
  cpu.set_memory_limit(limit);
}

}  // namespace
}  // namespace spargo::test
