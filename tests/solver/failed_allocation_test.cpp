#include "device/backend.hpp"
#include "support.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(FailedAllocation);

/// Runs the work with the pool's first request refused, then its second, and so on until none is left. After
/// each refusal `check` runs with none. Gives the number of requests.
std::size_t refuse_each_in_turn(const Device& device, const std::function<void()>& work,
                                const std::function<void()>& check) {
  detail::Pool& pool = detail::Access::queue(device)->context().pool();
  for (std::size_t request = 1;; ++request) {
    SCOPED_TRACE(request);
    pool.refuse_request(request);
    bool threw = false;
    try {
      work();
    } catch (const OutOfMemory&) {
      threw = true;
    }
    const bool was_reached = pool.refuse_request(0) == 0;
    EXPECT_TRUE(was_reached || !threw);
    if (!was_reached || testing::Test::HasFailure()) return request - 1;
    check();
  }
}

struct Case {
  const char* problem;
  Options options;
};

std::vector<Case> cases_for(const Device& device) {
  std::vector<Case> cases = {{"poisson2d:6", {.method = Method::cg, .precond = Precond::jacobi}},
                             {"convdiff3d:3", {.method = Method::bicgstab, .precond = Precond::ilu0}},
                             {"poisson2d:6", {}}};
  if (device.name().starts_with("opencl")) return cases;  // Each takes seconds to compile on PoCL.
  cases.insert(cases.end(), {{"poisson2d:9", {.precond = Precond::amg, .amg = {.coarse_size = 20}}},
                             {"poisson2d:6", {.method = Method::minres, .precond = Precond::block_jacobi}},
                             {"poisson2d:6", {.precond = Precond::ic0, .ic0 = {.multicolour = true}}},
                             {"poisson2d:6", {.precond = Precond::chebyshev}},
                             {"convdiff3d:3", {.method = Method::gmres, .precond = Precond::iluk}},
                             {"convdiff3d:3", {.precond = Precond::ilut}},
                             {"convdiff3d:3", {.method = Method::direct}}});
  return cases;
}

TEST_P(FailedAllocation, AnywhereInASolveLeavesNoLeakAndEveryObjectUsable) {
  for (const Case& test : cases_for(device())) {
    SCOPED_TRACE(std::string(test.problem) + " with " + std::string(to_string(test.options.precond)));
    const Triplets system = generated(test.problem);
    const Values side = seeded(system.rows);
    const std::size_t before = device().memory().in_use;
    {
      const Vector<double> b(device(), narrowed<double>(side));
      std::optional<SparseMatrix<double>> A;
      std::optional<Solver<double>> solver;
      // A solve may pass over a plan that does not fit, and then says so. It may never claim a wrong answer.
      const auto finish = [&](bool may_fail) {
        if (!A) A = system.on<double>(device());
        if (!solver) solver.emplace(*A, test.options);
        for (const Mode mode : {Mode::plain, Mode::transposed}) {
          solver->update(*A);
          Vector<double> x;
          const Report report = solver->solve(b, x, mode);
          if (may_fail && report.reason == Reason::too_large) continue;
          EXPECT_TRUE(report.converged()) << report;
          EXPECT_LE(system.relative_residual(side, widened(x), mode), 1.1e-8);
        }
      };
      const auto from_nothing = [&] {
        A.reset();
        solver.reset();
        finish(true);
      };
      EXPECT_GT(refuse_each_in_turn(device(), from_nothing, [&] { finish(false); }), 20);
    }
    EXPECT_EQ(device().memory().in_use, before);
  }
}

TEST_P(FailedAllocation, InAPanelLeavesItsColumnsToBeSolvedAlone) {
  const Triplets system = generated("poisson2d:6");
  const SparseMatrix<double> A = system.on<double>(device());
  DenseMatrix<double> B(device(), 36, 4, narrowed<double>(seeded(144)));
  int finished = 0;
  const auto solve = [&] {
    DenseMatrix<double> X(device(), 36, 4);
    Solver<double>(A, {.method = Method::gmres, .precond = Precond::jacobi}).solve(B, X);
    for (int j = 0; j < 4; ++j)
      EXPECT_LE(system.relative_residual(widened(B.column(j).to_host()), widened(X.column(j).to_host())),
                1.1e-8);
    ++finished;
  };
  const std::size_t requests = refuse_each_in_turn(device(), solve, [] {});
  EXPECT_GT(finished, requests / 2);
}

}  // namespace
}  // namespace spargo::test
