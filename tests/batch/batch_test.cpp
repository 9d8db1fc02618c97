// The C++ calls. tests/python/test_batch.py has the plans, on every device.

#include "support.hpp"

namespace spargo::test {
namespace {

TEST(Batches, TakeEitherOrderAndKeepTheirFactors) {
  const Device cpu("cpu");
  for_each_type([&]<class T>() {
    constexpr int systems = 11, rows = 30;
    std::mt19937 random(90);
    const Triplets first = random_system(rows, detail::is_complex_v<T>, false, random);
    const auto entries = std::ssize(first.value);
    std::vector<Triplets> matrices(systems, first);
    Values by_columns(systems * entries);
    for (int system = 0; system < systems; ++system)
      for (int k = 0; k < entries; ++k)
        by_columns[k * systems + system] = matrices[system].value[k] *=
            first.row[k] == first.column[k] ? 1 + system : 1;
    const DenseMatrix<T> values(cpu, systems, entries, narrowed<T>(by_columns)), b(cpu, systems, rows, T(1));

    BatchSolver<T> solver(first.on<T>(cpu));
    EXPECT_TRUE(refuses([&] { solver.solve(b); }, {"update"}));
    solver.update(values);
    for (const auto& [x, reports] : {solver.solve(b), solve_batch(first.on<T>(cpu), values, b)}) {
      EXPECT_TRUE(reports.all_converged());
      for (int system = 0; system < systems; ++system)
        EXPECT_LT(matrices[system].relative_residual(Values(rows, 1), widened(Vector<T>(x.row(system)))),
                  100 * epsilon<T>);
    }
    EXPECT_TRUE(refuses([&] { solver.solve(values); }, {"b has", "needs 30"}));
    EXPECT_TRUE(refuses([&] { solver.solve(DenseMatrix<T>(cpu, 2, rows)); }, {"11 systems"}));
  });
}

}  // namespace
}  // namespace spargo::test
