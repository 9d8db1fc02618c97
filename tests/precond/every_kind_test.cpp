// What must hold for each preconditioner in the registry, with its default options.

#include "assembled.hpp"
#include "solver/option_table.hpp"
#include "solver/registry.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(EveryPreconditioner);

/// Each row is taken for an edge of a ring of 40 nodes, with chords.
AmsOptions made_up_edges(const Device& device, int rows) {
  Triplets gradient{rows, 40};
  for (int edge = 0; edge < rows; ++edge) {
    gradient.add(edge, edge % 40, -1);
    gradient.add(edge, (edge + 1 + edge / 40) % 40, 1);
  }
  return {gradient.on<double>(device), DenseMatrix<double>(device, 40, 2, narrowed<double>(seeded(80)))};
}

/// Calls check(options) for each. Multigrid is held in double precision, and made to have levels.
template <class Check>
void for_each_preconditioner(const Device& device, int rows, Method method, const Check& check) {
  std::vector<int> fields(rows);
  for (int row = 0; row < rows; row += 5) fields[row] = 1;
  for (const Precond precond : detail::registered_preconditioners()) {
    SCOPED_TRACE(to_string(precond));
    Options options{
        .method = method, .precond = precond, .amg = {.coarse_size = 20, .single_precision = false}};
    if (precond == Precond::schur) options.fields = fields;
    if (precond == Precond::schur)
      options.schur.blocks = {Options{.precond = Precond::jacobi}, Options{.method = Method::direct}};
    if (precond == Precond::ams) options.ams = made_up_edges(device, rows);
    check(options);
  }
}

/// The nodal cycle of ams is always in single precision.
double rounding_of(const Options& options) { return options.precond == Precond::ams ? 1e-3 : 1e-11; }

Triplets seeded_system(int rows, bool hermitian) {
  std::mt19937 random(80);
  return random_system(rows, true, hermitian, random);
}

TEST_P(EveryPreconditioner, HasItsTransposeAndItsAdjoint) {
  const Values u = seeded(300, true, 1), v = seeded(300, true, 2);
  const auto conjugated = [](Values values) {
    for (Complex& value : values) value = std::conj(value);
    return values;
  };
  for_each_preconditioner(device(), 300, Method::gmres, [&](const Options& options) {
    const Triplets matrix = seeded_system(300, options.precond == Precond::ic0);
    const Operator<Complex> M = Solver<Complex>(matrix.on<Complex>(device()), options).preconditioner();
    EXPECT_TRUE(
        near({inner(applied(M, u, Mode::adjoint), v)}, {inner(u, applied(M, v))}, rounding_of(options)));
    EXPECT_TRUE(near(applied(M, u, Mode::transposed), conjugated(applied(M, conjugated(u), Mode::adjoint)),
                     rounding_of(options)));
  });
}

TEST_P(EveryPreconditioner, IsHermitianAndDefiniteForCgWhereItSaysSo) {
  const SparseMatrix<Complex> A = seeded_system(300, true).on<Complex>(device());
  const Values u = seeded(300, true, 1), v = seeded(300, true, 2);
  for_each_preconditioner(device(), 300, Method::cg, [&](const Options& options) {
    if (!detail::keeps_symmetry(options.precond, options, nullptr)) return;
    const Operator<Complex> M = Solver<Complex>(A, options).preconditioner();
    EXPECT_TRUE(near({inner(applied(M, u), v)}, {inner(u, applied(M, v))}, rounding_of(options)));
    EXPECT_GT(inner(u, applied(M, u)).real(), 0);
  });
}

TEST_P(EveryPreconditioner, TakesNewValuesAndABlockOfColumns) {
  const SparseMatrix<Complex> A = seeded_system(300, true).on<Complex>(device());
  const Values columns = seeded(900, true);
  for_each_preconditioner(device(), 300, Method::gmres, [&](const Options& options) {
    Solver<Complex> solver(SparseMatrix<Complex>(Complex(4) * A), options);
    solver.update(A);
    const Operator<Complex> fresh = Solver<Complex>(A, options).preconditioner();
    DenseMatrix<Complex> Y(device(), 300, 3, Complex(nan));
    solver.preconditioner().apply(DenseMatrix<Complex>(device(), 300, 3, columns), Y);
    for (std::ptrdiff_t j = 0; j < 3; ++j)
      EXPECT_TRUE(near(Y.column(j).to_host(),
                       applied(fresh, Values(columns.begin() + 300 * j, columns.begin() + 300 * (j + 1))),
                       rounding_of(options)));
  });
}

TEST_P(EveryPreconditioner, GivesEachColumnOfAPanelTheIterationsThatItTakesAlone) {
  const SparseMatrix<double> A = interior_of(conduction(26)).on<double>(device());
  const int rows = static_cast<int>(A.rows());
  DenseMatrix<double> B(device(), rows, 7, narrowed<double>(seeded(7 * A.rows())));
  for_each_preconditioner(device(), rows, Method::gmres, [&](Options options) {
    options.max_iters = 40;
    options.history = true;
    options.schur.blocks = {};
    const Solver<double> solver(A, options);
    DenseMatrix<double> X(device(), rows, 7);
    const std::vector<Report> reports = solver.solve(B, X);
    for (int j = 0; j < 7; ++j) {
      Vector<double> x;
      EXPECT_EQ(reports[j].history, solver.solve(B.column(j), x).history);
      EXPECT_TRUE(X.column(j).to_host() == x.to_host());
    }
  });
}

TEST_P(EveryPreconditioner, SolvesAMeshWithItsBoundaryRowsAndAnEmptySystem) {
  const Conduction problem = conduction(20);
  const Triplets matrix = with_penalty(problem, 1e20);
  const Values b = matrix.times(problem.field);
  for_each_preconditioner(device(), matrix.rows, Method::automatic, [&](Options options) {
    Vector<double> x, nothing;
    const Report report = Solver<double>(matrix.on<double>(device()), options)
                              .solve(Vector<double>(device(), narrowed<double>(b)), x);
    EXPECT_TRUE(report.converged() && report.attempts.size() == 1) << report;
    EXPECT_TRUE(near(widened(x), problem.field, 1e-5));
    options.fields = {};
    EXPECT_TRUE(
        Solver<double>(Triplets{}.on<double>(device()), options).solve({device(), 0}, nothing).converged());
  });
}

TEST(EveryPreconditionerOnHost, TakesViewsAndBlocksWithAnyStride) {
  const Device cpu("cpu");
  const SparseMatrix<Complex> A = seeded_system(300, true).on<Complex>(cpu);
  const Values x = seeded(300, true);
  for_each_preconditioner(cpu, 300, Method::gmres, [&](const Options& options) {
    const Operator<Complex> M = Solver<Complex>(A, options).preconditioner();
    for (const int stride : {2, -2}) {
      Vector<Complex> in(cpu, 600, Complex(nan)), out(cpu, 600, Complex(nan));
      auto given = in.slice(stride > 0 ? 1 : 599, 300, stride),
           result = out.slice(stride > 0 ? 0 : 598, 300, stride);
      given.from_host(x);
      M.apply(given, result);
      EXPECT_TRUE(near(result.to_host(), applied(M, x), 1e-13));
    }
    DenseMatrix<Complex> X(cpu, 300, 40, Order::row_major), Y(cpu, 300, 40, Order::row_major);
    X.column(37).from_host(x);
    M.apply(X, Y);
    EXPECT_TRUE(near(Y.column(37).to_host(), applied(M, x), 1e-13));
    EXPECT_EQ(norm2(Y.column(36)).get(), 0);
  });
}

TEST(Registry, NamesAreDistinctAndEachOptionHasItsHelp) {
  for (const Precond precond : detail::registered_preconditioners()) {
    EXPECT_EQ(parse_precond(to_string(precond)), precond);
    EXPECT_FALSE(detail::kind_of(precond).summary.empty());
  }
  for (const Method method : detail::registered_methods()) EXPECT_EQ(parse_method(to_string(method)), method);
  Options defaults;
  for (const detail::OptionGroup& group : detail::option_groups(defaults))
    for (const detail::Option& option : group.options)
      EXPECT_FALSE(option.help.empty() || option.help.ends_with('.')) << group.prefix() << option.name;
  EXPECT_TRUE(refuses([] { parse_precond("custom"); }, {"choose from auto, none, jacobi"}));
  EXPECT_TRUE(refuses([] { parse_precond(""); }, {"no preconditioner"}));
  EXPECT_TRUE(
      refuses([] { detail::check_options({.precond = static_cast<Precond>(99)}); }, {"precond is 99"}));
}

}  // namespace
}  // namespace spargo::test
