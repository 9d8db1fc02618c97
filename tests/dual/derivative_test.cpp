#include "dual/duals.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Derivatives);

Values moved(const Parts& parts, int k, double step) {
  Values values = parts[0];
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += step * parts[1 + k][i];
  return values;
}

/// A system with random tangents, in entries that are out of order and repeat.
template <class T>
struct System {
  System(const Device& device, bool hermitian)
      : entries(random_system(60, complex, hermitian, random)),
        a(random_parts(entries.value.size(), 3, complex, random)),
        b(random_parts(60, 3, complex, random)),
        weights(random_values(60, complex, random)),
        pattern(entries.on<T>(device).pattern()) {
    a[0] = entries.value;
  }

  /// Holds x against central differences of plain solves, and the gradient of Re(weightsᴴ x) against x.
  template <class Solve>
  void check(const DualVector<T>& x, const Gradient<T>& gradient, const Solve& plain) const {
    const Parts found = parts_of(x);
    for (int k = 0; k < 3; ++k) {
      const auto at = [&](double step) {
        return widened(plain(SparseMatrix<T>(pattern, narrowed<T>(moved(a, k, step))),
                             Vector<T>(pattern.device(), narrowed<T>(moved(b, k, step)))));
      };
      Values slope = moved({at(1e-5), at(-1e-5)}, 0, -1);
      for (Complex& value : slope) value /= 2e-5;
      EXPECT_TRUE(near(found[1 + k], slope, 1e-6));
      EXPECT_NEAR(inner(weights, found[1 + k]).real(),
                  (inner(widened(gradient.b), b[1 + k]) + inner(widened(gradient.values), a[1 + k])).real(),
                  1e-10);
    }
  }

  static constexpr bool complex = detail::is_complex_v<T>;
  std::mt19937 random{5};
  Triplets entries;
  Parts a, b;
  Values weights;
  Pattern pattern;
};

template <class T>
void check_solve(const Device& device, bool hermitian) {
  const System<T> system(device, hermitian);
  const Options options{
      .method = hermitian ? Method::cg : Method::bicgstab, .precond = Precond::jacobi, .rtol = 1e-13};
  const DualSparseMatrix<T> A(system.pattern, dual_vector<T>(device, system.a));
  const Solver<T> solver(A.value(), options);
  DualVector<T> x;
  const DualReport report = solve(solver, A, dual_vector<T>(device, system.b), x);
  EXPECT_TRUE(report.converged() && report.tangents.size() == 3);
  const Gradient<T> gradient =
      Pullback<T>(solver, system.pattern, x.value()).gradient(Vector<T>(device, narrowed<T>(system.weights)));
  EXPECT_TRUE(gradient.report.converged());
  system.check(x, gradient, [&](const SparseMatrix<T>& matrix, const Vector<T>& b) {
    Vector<T> answer;
    Solver<T>(matrix, {.method = Method::direct, .rtol = 1e-14}).solve(b, answer);
    return answer;
  });
}

TEST_P(Derivatives, OfASolveAgreeWithDifferencesAndWithEachOther) {
  check_solve<double>(device(), true);
  check_solve<double>(device(), false);
  check_solve<Complex>(device(), false);
}

TEST_P(Derivatives, OfATriangularSolveToo) {
  const System<double> system(device(), false);
  const DualSparseMatrix<double> A(system.pattern, dual_vector<double>(device(), system.a));
  const Vector<double> weights(device(), narrowed<double>(system.weights));
  for (const auto& kind :
       {std::pair{Triangle::lower, Diagonal::stored}, std::pair{Triangle::upper, Diagonal::unit}}) {
    const TriangularSolver<double> solver(A.value(), kind.first, kind.second);
    DualVector<double> x;
    solve(solver, A, dual_vector<double>(device(), system.b), x);
    system.check(x, Pullback<double>(solver, system.pattern, x.value()).gradient(weights),
                 [&](const SparseMatrix<double>& matrix, Vector<double> b) {
                   TriangularSolver<double>(matrix, kind.first, kind.second).solve(b, b);
                   return b;
                 });
  }
}

TEST_P(Derivatives, OfADiagonalGivenApart) {
  const SparseMatrix<double> L = Triplets::from_dense({{9, 0}, {1, 9}}).on<double>(device());
  const DualVector<double> diagonal = dual_vector<double>(device(), {{2, 4}, {1, 0}});
  const TriangularSolver<double> solver(L, Triangle::lower, diagonal.value());
  DualVector<double> x;
  solve(solver, L, Vector<double>(device(), {4, 6}), x, diagonal);
  EXPECT_EQ(parts_of(x), (Parts{{2, 1}, {-1, 0.25}}));
  const Gradient<double> gradient =
      Pullback<double>(solver, L.pattern(), x.value()).gradient(Vector<double>(device(), {0, 1}));
  EXPECT_EQ(widened(gradient.diagonal), (Values{0.25, -0.25}));
  EXPECT_EQ(widened(gradient.values), (Values{0, -0.5, 0}));
}

TEST_P(Derivatives, TheForwardCases) {
  const Pattern pattern = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device()).pattern();
  const DualSparseMatrix<double> S(pattern, dual_vector<double>(device(), {{4, 1, 1, 3}, {1, 0, 0, 0}}));
  Solver<double> solver(S.value(), {.rtol = 1e-14});
  DualVector<double> x;
  EXPECT_TRUE(solve(solver, S, Vector<double>(device(), {6, 7}), x).converged());
  EXPECT_TRUE(all_near(parts_of(x), {{1, 2}, {-3.0 / 11, 1.0 / 11}}, 1e-13));
  DualVector<double> b = dual_vector<double>(device(), {{0, 0}, {6, 7}});
  EXPECT_TRUE(solve(solver, S, b, x).converged());
  EXPECT_TRUE(all_near(parts_of(x), {{0, 0}, {1, 2}}, 1e-13));
  EXPECT_TRUE(solve(solver, b, b).converged());
  EXPECT_TRUE(all_near(parts_of(b), {{0, 0}, {1, 2}}, 1e-13));

  const DualVector<double> bad = dual_vector<double>(device(), {{1, 1}, {0, nan}});
  EXPECT_TRUE(refuses([&] { solve(solver, bad, x); }, {"tangent 0", "NaN", "row 1"}));
  EXPECT_TRUE(refuses([&] { solve(solver, S, DualVector<double>(device(), 2, 3), x); }, {"tangents differ"}));
  solver.update(SparseMatrix<double>(2.0 * S.value()));
  EXPECT_TRUE(refuses([&] { solve(solver, S, b, x); }, {"update"}));
}

TEST_P(Derivatives, AreSolvedToRtolWhateverAtolIs) {
  const SparseMatrix<double> A = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  const Solver<double> solver(A, {.method = Method::cg, .precond = Precond::jacobi, .atol = 1e-6});
  DualVector<double> x;
  EXPECT_TRUE(solve(solver, dual_vector<double>(device(), {{6, 7}, {6e-9, 7e-9}}), x).converged());
  EXPECT_NEAR(x.tangent(0).to_host()[1], 2e-9, 1e-16);
  const Pullback<double> back(solver, A.pattern(), x.value());
  EXPECT_NEAR(back.gradient(Vector<double>(device(), {6e-9, 7e-9})).b.to_host()[1], 2e-9, 1e-16);
}

TEST_P(Derivatives, EachSolveHasItsOwnStatus) {
  const SparseMatrix<double> A = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  const Solver<double> solver(A, {.method = Method::cg, .precond = Precond::jacobi, .max_iters = 1});
  DualVector<double> x;
  const DualReport report = solve(solver, dual_vector<double>(device(), {{0, 0}, {6, 7}, {0, 0}}), x);
  EXPECT_TRUE(report.value.converged() && report.tangents[1].converged() && !report.converged());
  EXPECT_EQ(report.tangents[0].reason, Reason::max_iters);
  EXPECT_EQ(Pullback<double>(solver, A.pattern(), x.value())
                .gradient(Vector<double>(device(), {6, 7}))
                .report.reason,
            Reason::max_iters);
}

TEST_P(Derivatives, OfManyLossesAreThoseOfEach) {
  const SparseMatrix<double> A = generated("convdiff3d:5").on<double>(device());
  const Vector<double> x(device(), narrowed<double>(seeded(125)));
  DenseMatrix<double> of_x(device(), 125, 4, narrowed<double>(seeded(500)), Order::row_major);
  for (const Pullback<double>& back :
       {Pullback<double>(Solver<double>(A, {.precond = Precond::ilu0}), A.pattern(), x),
        Pullback<double>(TriangularSolver<double>(A, Triangle::lower), A.pattern(), x)}) {
    const std::vector<Gradient<double>> gradients = back.gradients(of_x);
    ASSERT_EQ(gradients.size(), 4);
    for (int j = 0; j < 4; ++j) {
      const Gradient<double> alone = back.gradient(of_x.column(j));
      EXPECT_TRUE(gradients[j].report.converged());
      EXPECT_EQ(widened(gradients[j].b), widened(alone.b));
      EXPECT_EQ(widened(gradients[j].values), widened(alone.values));
    }
    EXPECT_TRUE(refuses([&] { back.gradients(DenseMatrix<double>(device(), 3, 2)); }, {"length 3", "125"}));
  }
}

TEST_P(Derivatives, EachPullbackKeepsItsOwnValuesInTheCallersOrder) {
  const Triplets entries{2, 2, {1, 0, 0}, {1, 1, 0}, {4, 1, 2}};
  SparseMatrix<double> A = entries.on<double>(device());
  Solver<double> solver(A, {.rtol = 1e-14});
  const Vector<double> b(device(), {4, 8}), first(device(), {1, 0});
  Vector<double> x;
  solver.solve(b, x);
  const Pullback<double> before(solver, A.pattern(), x);
  A.set_values({8, 2, 4});
  solver.update(A);
  solver.solve(b, x);
  const Pullback<double> after(solver, A.pattern(), x);
  EXPECT_TRUE(near(widened(before.gradient(first).b), {0.5, -0.125}, 1e-13));
  EXPECT_TRUE(near(widened(before.gradient(first).values), {0.25, -1, -0.5}, 1e-13));
  EXPECT_TRUE(near(widened(after.gradient(first).values), {0.0625, -0.25, -0.125}, 1e-13));
  EXPECT_TRUE(refuses([&] { Pullback<double>(solver, A.transpose().pattern(), x); }, {"pattern"}));
}

}  // namespace
}  // namespace spargo::test
