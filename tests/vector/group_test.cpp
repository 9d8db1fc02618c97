#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Groups);

using List = std::vector<double>;

TEST_P(Groups, RunLaterInOrderAndAgain) {
  Vector<double> r(device(), {4, 6}), copy;
  const Vector<double> q(device(), {1, 2});
  Scalar<double> alpha(device(), 1), rr(device(), -1), half(device());
  Group step;
  step.assign(r, r - alpha * q).dot(rr, r, r).assign(half, rr / 2).assign(copy, r / half);
  EXPECT_EQ(rr.get(), -1);
  step.run();
  EXPECT_EQ(r.to_host(), (List{3, 4}));
  EXPECT_EQ(copy.to_host(), (List{3 / 12.5, 4 / 12.5}));
  alpha = sum(q);  // The group sees the new value, so this may not exchange the Scalar's memory.
  step.run();
  EXPECT_EQ(rr.get(), 4);
  EXPECT_TRUE(refuses([&] { step.assign(r, 0); }, {"has run"}));
  Group().run();
}

TEST_P(Groups, AScalarStatementSeesAnEntryThatTheGroupWrote) {
  Vector<double> x(device(), 60, 1.0);
  Scalar<double> total(device());
  Group().assign(x, 2 * x).sum(total, x).assign(x.entry(0), total + x.entry(59)).run();
  EXPECT_EQ(x.entry(0).get(), 122);
}

TEST_P(Groups, RotateAndSwap) {
  Vector<double> x(device(), {1, 2, 3, 4}), y(device(), {5, 6, 7, 8});
  swap_entries(x, y);
  rotate_plane(x, y, Scalar<double>(device(), 0.5), 2.0);
  EXPECT_EQ(x.to_host(), (List{4.5, 7, 9.5, 12}));
  EXPECT_EQ(y.to_host(), (List{-9.5, -11, -12.5, -14}));
  swap_entries(x.slice(0, 2, 2), x.slice(3, 2, -2));
  swap_entries(x, x);
  EXPECT_EQ(x.to_host(), (List{12, 9.5, 7, 4.5}));
  EXPECT_TRUE(refuses([&] { swap_entries(x, y.range(0, 3)); }, {"3", "4"}));
  EXPECT_EQ(y.to_host()[0], -9.5);

  Vector<Complex> u(device(), {{1, 0}}), v(device(), {{0, 1}});
  rotate_plane(u, v, 2, Complex(0, 1));
  EXPECT_EQ(u.to_host()[0], Complex(1, 0));
  EXPECT_EQ(v.to_host()[0], Complex(0, 3));
}

TEST_P(Groups, APairReadsBothSidesFirstWhateverOverlaps) {
  const auto A = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(device());
  Vector<double> x(device(), {1, 2}), y(device(), {1, 0});
  Scalar<double> s(device(), 1), t(device(), 2);
  Group().assign(x, A * y, y, A * x).assign(s, t, t, s).run();
  EXPECT_EQ(x.to_host(), (List{4, 1}));
  EXPECT_EQ(y.to_host(), (List{6, 7}));
  EXPECT_EQ(s.get() - t.get(), 1);
}

}  // namespace
}  // namespace spargo::test
