// tests/python/test_factor.py holds the factors against dense references. These are for the C++ interface.

#include "assembled.hpp"
#include "device/backend.hpp"

#include <cmath>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Factorizations);

TEST_P(Factorizations, SolveInEveryTypeAndMode) {
  std::mt19937 random(50);
  for_each_type([&]<class T>() {
    for (const bool hermitian : {true, false}) {
      const Triplets matrix = random_system(300, detail::is_complex_v<T>, hermitian, random);
      const Factorization<T> F(matrix.on<T>(device()));
      EXPECT_EQ(F.kind(), hermitian ? Factor::cholesky : Factor::lu);
      const Values wanted = random_values(300, detail::is_complex_v<T>, random);
      for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
        const Vector<T> b(device(), narrowed<T>(matrix.times(wanted, mode)));
        Vector<T> x, in_place = b;
        F.solve(b, x, mode);
        F.solve(in_place, in_place, mode, Refine::no);
        EXPECT_TRUE(near(widened(x), wanted, 50 * epsilon<T>));
        EXPECT_TRUE(near(widened(in_place), wanted, 200 * epsilon<T>));
        EXPECT_TRUE(near(applied(F.inverse(), widened(b), mode), wanted, 50 * epsilon<T>));
      }
    }
  });
}

TEST_P(Factorizations, TakeBlocksInEitherOrderAndHalves) {
  const Triplets matrix = with_penalty(conduction(14, 1, 1000), 1e30);
  const Factorization<double> F(matrix.on<double>(device()));
  for (const Order order : {Order::column_major, Order::row_major}) {
    DenseMatrix<double> B(device(), matrix.rows, 3, order), X(device(), matrix.rows, 3, order);
    for (int j = 0; j < 3; ++j)
      B.column(j) = Vector<double>(device(), narrowed<double>(matrix.times(seeded(matrix.rows, false, j))));
    F.solve(B, X);
    F.solve_half(Triangle::lower, B, B);
    F.solve_half(Triangle::upper, B, B);
    for (int j = 0; j < 3; ++j) {
      EXPECT_TRUE(near(widened(X.column(j).to_host()), seeded(matrix.rows, false, j), 1e-10));
      EXPECT_TRUE(near(widened(B.column(j).to_host()), seeded(matrix.rows, false, j), 1e-10));
    }
  }
}

TEST_P(Factorizations, AnswerQuestionsAndRefactor) {
  Factorization<double> F(Triplets::from_dense({{2, 1}, {1, 3}}).on<double>(device()));
  const Factorization<double> before = F;
  F.refactor(Triplets::from_dense({{0, 2}, {2, 0}}).on<double>(device()));
  EXPECT_EQ(F.kind(), Factor::ldl);
  EXPECT_EQ(F.inertia(), (Inertia{1, 1, 0}));
  const auto [sign, log_abs] = F.slogdet();
  EXPECT_DOUBLE_EQ(sign * std::exp(log_abs), -4);
  EXPECT_DOUBLE_EQ(F.condition(), 1);
  EXPECT_TRUE(near(dense_of(before.selected_inverse()), {0.6, -0.2, -0.2, 0.4}, 1e-15));
  EXPECT_TRUE(near(dense_of(before.factors().L), {std::sqrt(2), std::sqrt(0.5), 0, std::sqrt(2.5)}, 1e-15));
  EXPECT_TRUE(refuses([&] { F.refactor(generated("poisson2d:2").on<double>(device())); }, {"own pattern"}));
}

TEST_P(Factorizations, TakeLessWorkspaceAndThenTheHostAsMemoryRunsOut) {
  if (device().name() == "cpu") GTEST_SKIP() << "the host has nowhere else to go";
  const Triplets matrix = generated("poisson3d:20");
  const SparseMatrix<double> A = matrix.on<double>(device());
  const Values wanted = seeded(matrix.rows, false, 1);
  const Vector<double> b(device(), narrowed<double>(matrix.times(wanted)));
  const MemoryUse before = device().memory();
  detail::Access::queue(device())->context().pool().reset_peak();
  const auto solve_within = [&](double bytes) {
    device().set_memory_limit(before.in_use + static_cast<std::size_t>(bytes));
    const Factorization<double> F(A);
    device().set_memory_limit(before.limit);
    Vector<double> x;
    F.solve(b, x, Mode::plain, Refine::no);
    EXPECT_TRUE(near(widened(x), wanted, 1e-11));
    return F.device().name();
  };
  EXPECT_EQ(solve_within(1e9), device().name());
  const auto by_levels = static_cast<double>(device().memory().peak - before.in_use);
  EXPECT_EQ(solve_within(0.9 * by_levels), device().name());
  EXPECT_EQ(solve_within(0.2 * by_levels), "cpu");
}

TEST(FactorizationOnHost, AFailedSolveLeavesItsVectorAsItWas) {
  const Device cpu("cpu");
  const Factorization<double> F(Triplets::from_dense({{1, 1}, {1, 1}}).on<double>(cpu));
  EXPECT_EQ(F.zero_pivots(), std::vector<std::int64_t>{1});
  Vector<double> b(cpu, std::vector{1.0, 0.0});
  EXPECT_TRUE(refuses([&] { F.solve(b, b); }, {"singular", "row 1"}));
  EXPECT_EQ(b.to_host(), (std::vector{1.0, 0.0}));
}

TEST(FactorizationOnHost, FactorsThatDoNotFitAreRefusedWithTheirSize) {
  const Device cpu("cpu");
  const SparseMatrix<double> A = generated("poisson3d:36").on<double>(cpu);
  const MemoryUse before = cpu.memory();
  cpu.set_memory_limit(before.in_use + 30'000'000);
  double predicted = 0;
  try {
    const Factorization<double> F(A);
  } catch (const OutOfMemory& error) {
    const std::string text = error.what();
    predicted = 1e9 * std::stod(text.substr(text.find("about ") + 6));
  }
  cpu.set_memory_limit(before.limit);
  const double of_factors = 8.0 * static_cast<double>(Factorization<double>(A).entries());
  EXPECT_GT(predicted, of_factors);
  EXPECT_LT(predicted, 1.8 * of_factors);
}

}  // namespace
}  // namespace spargo::test
