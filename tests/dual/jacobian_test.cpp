#include "dual/duals.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Jacobians);

// f = M u², whose Jacobian is 2 M diag(u).
TEST_P(Jacobians, ByColouringAndWithNoMatrix) {
  std::mt19937 random(6);
  Triplets entries{70, 50};
  for (const Complex& value : random_values(200, false, random))
    entries.add(static_cast<int>(random() % 70), static_cast<int>(random() % 50), value);
  const SparseMatrix<double> M = entries.on<double>(device());
  const Vector<double> u(device(), narrowed<double>(random_values(50, false, random)));
  const SparseMatrix<double> wanted = M.scaled_columns(2 * u);
  int calls = 0;
  const DualFunction<double> function = [&](const DualVector<double>& x, DualVector<double>& f) {
    ++calls;
    f = M * (x * x);
  };
  for (const int most : {32, 4}) {
    calls = 0;
    const Jacobian<double> jacobian(M.pattern(), function, most);
    Vector<double> f;
    EXPECT_TRUE(near(dense_of(jacobian.at(u, f)), dense_of(wanted), 1e-15));
    EXPECT_TRUE(near(widened(f), widened(Vector<double>(M * (u * u))), 1e-15));
    EXPECT_LT(jacobian.colours(), 15);
    EXPECT_EQ(calls, (jacobian.colours() + most - 1) / most);
  }
  Vector<double> y;
  jacobian_operator<double>(function, u, 70).apply(u, y);
  EXPECT_TRUE(near(widened(y), widened(Vector<double>(wanted * u)), 1e-14));
}

TEST_P(Jacobians, MisuseIsNamed) {
  const SparseMatrix<double> M = Triplets::from_dense({{1, 2}, {3, 4}}).on<double>(device());
  const DualFunction<double> function = [&](const DualVector<double>& x, DualVector<double>& f) {
    f = M * x;
  };
  const Jacobian<double> too_few(M.lower().pattern(), function);
  EXPECT_TRUE(refuses([&] { too_few.at(Vector<double>(device(), 2)); }, {"row 0", "pattern lacks"}));
  EXPECT_TRUE(refuses([&] { too_few.at(Vector<double>(device(), 3)); }, {"length 3", "2 columns"}));
  EXPECT_TRUE(refuses([&] { Jacobian<double>(M.pattern(), nullptr); }, {"function"}));
}

}  // namespace
}  // namespace spargo::test
