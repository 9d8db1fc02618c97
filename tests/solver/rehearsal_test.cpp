#include "solver/rehearsal.hpp"

#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Rehearsal);

TEST_P(Rehearsal, ListsKernelsThatTheSolveThenUses) {
  if (device().name() == "cpu") GTEST_SKIP() << "the CPU compiles nothing";
  detail::Context& context = detail::Access::queue(device())->context();
  const auto A = read_matrix<double>(device(), "gallery:poisson2d:20");
  std::vector<std::string> keys;
  {
    detail::Lookahead ahead(context, A.entries());
    detail::rehearse(ahead, detail::Type::f64, Method::cg, Precond::jacobi);
    keys = ahead.keys();
  }
  Vector<double> x(device(), A.rows());
  const Solver<double> solver(A, {.method = Method::cg, .precond = Precond::jacobi});
  ASSERT_TRUE(solver.solve(Vector<double>(device(), A.rows(), 1.0), x).converged());
  const auto is_used_pass = [&](const std::string& key) { return key[0] == '\0' && context.has_module(key); };
  EXPECT_GE(std::ranges::count_if(keys, is_used_pass), 3);
}

}  // namespace
}  // namespace spargo::test
