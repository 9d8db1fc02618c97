#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Operators);

TEST_P(Operators, CallbacksApplyInEveryModeOnOneColumnOrMany) {
  const Complex i(0, 1);
  const Triplets matrix = Triplets::from_dense({{1, 2.0 * i, 0}, {3.0 + i, 0, 4}});
  const SparseMatrix<Complex> A = matrix.on<Complex>(device());
  const auto in_mode = [&](Mode mode) {
    return
        [&A, mode](const Vector<Complex>& x, Vector<Complex>& y) { Operator<Complex>(A).apply(x, y, mode); };
  };
  const Operator<Complex> with_transpose(device(), 2, 3, in_mode(Mode::plain), in_mode(Mode::transposed));
  const Operator<Complex> with_adjoint(device(), 2, 3, in_mode(Mode::plain), nullptr, in_mode(Mode::adjoint));
  for (const Operator<Complex>& op : {with_transpose, with_adjoint, Operator<Complex>(A)}) {
    for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
      const Values x = mode == Mode::plain ? Values{1, i, 2} : Values{2.0 - i, i},
                   wanted = matrix.times(x, mode);
      Vector<Complex> y;
      op.apply(Vector<Complex>(device(), x), y, mode);
      EXPECT_EQ(y.to_host(), wanted);

      DenseMatrix<Complex> xs(device(), std::ssize(x), 2), ys(device(), y.size(), 2, nan);
      xs.column(1).from_host(x);
      op.apply(xs, ys, mode);
      EXPECT_EQ(ys.column(0).to_host(), Values(wanted.size()));
      EXPECT_EQ(ys.column(1).to_host(), wanted);
    }
  }
}

TEST_P(Operators, MisuseIsRefusedAndInPlaceIsSafe) {
  const Operator<double> twice(device(), 2, 2, [](const Vector<double>& x, Vector<double>& y) {
    y = 0.0;
    y += 2 * x;
  });
  Vector<double> x(device(), {1, 2}), three(device(), 3);
  twice.apply(x, x);
  EXPECT_EQ(x.to_host(), (std::vector<double>{2, 4}));
  EXPECT_TRUE(refuses([&] { twice.apply(three, x); }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { twice.apply(x, three); }, {"2", "3"}));
  EXPECT_TRUE(refuses([&] { twice.apply(x, x, Mode::transposed); }, {"transpose"}));
  EXPECT_TRUE(refuses([&] { return Operator<double>(device(), 2, 2, nullptr); }, {"function"}));
}

}  // namespace
}  // namespace spargo::test
