#include "expression/program.hpp"

#include "sparse/matrix.hpp"
#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

using detail::Access, detail::Array, detail::Program, detail::Term;

ON_EVERY_DEVICE(Programs);

/// An array with a copy on the host, on which each statement is carried out by itself.
struct Mirrored {
  Vector<double> on_device;
  Values on_host;

  Array view(int first, int size) const { return detail::slice(Access::inner(on_device), first, size); }
};

// Their parameters would take 7 kB, and a kernel has 1 to 4.
TEST_P(Programs, AFormulaOfHundredsOfVectorsOrScalars) {
  constexpr int count = 450;
  const Vector<double> numbers(device(), narrowed<double>(seeded(count + 2)));
  const Array& all = Access::inner(numbers);
  Term vectors = detail::slice(all, 0, 3), scalars = detail::element(all, 0);
  for (int k = 1; k < count; ++k) {
    vectors = vectors + detail::slice(all, k, 3);
    scalars = scalars + detail::element(all, k);
  }
  Values wanted(3);
  const Values values = seeded(count + 2);
  for (int i = 0; i < 3; ++i)
    wanted[i] = std::accumulate(values.begin() + i, values.begin() + i + count, Complex());
  EXPECT_EQ(to_complex_host(detail::in_memory(vectors)), wanted);
  EXPECT_EQ(value_of(detail::in_memory(scalars)), wanted[0]);
}

// Fusing must never change what a list of statements means, whatever overlaps what.
TEST_P(Programs, RandomStatementsMeanWhatTheyMeanOneByOne) {
  constexpr int n = 1500, slack = 2;
  const int programs = device().name() == "cpu" ? 300 : 5;
  std::mt19937 random(3);
  const Triplets matrix = random_system(n, false, false, random);
  const SparseMatrix<double> A = matrix.on<double>(device());
  for (int trial = 0; trial < programs; ++trial) {
    std::vector<Mirrored> arrays;
    for (const int size : {n + slack, n + slack, n + slack, 2}) {
      const Values values = random_values(size, false, random);
      arrays.push_back({Vector<double>(device(), narrowed<double>(values)), values});
    }
    Mirrored& scalars = arrays.back();
    Program program(Access::queue(device()));
    for (int statement = 0; statement < 7; ++statement) {
      const auto pick = [&] {
        return std::pair(&arrays[random() % 3],
                         random() % 4 == 0 ? 1 + static_cast<int>(random() % slack) : 0);
      };
      const auto [a, a_at] = pick();
      const auto [b, b_at] = pick();
      const auto [target, target_at] = pick();
      const int read = static_cast<int>(random() % 2), written = static_cast<int>(random() % 2);
      const bool with_product = random() % 3 == 0;
      const Values x(b->on_host.begin() + b_at, b->on_host.begin() + b_at + n);
      Values values = with_product ? matrix.times(x) : x;
      for (int i = 0; i < n; ++i)
        values[i] = a->on_host[a_at + i] * 0.5 - scalars.on_host[read] * values[i] * 0.125;
      const Term second =
          with_product ? Access::inner(A)->formula(Mode::plain, b->view(b_at, n)) : b->view(b_at, n);
      const Array scalar = element(Access::inner(scalars.on_device), read),
                  result = element(Access::inner(scalars.on_device), written);
      const Term formula = a->view(a_at, n) * 0.5 - scalar * second * 0.125;

      if (const auto kind = random() % 5; kind == 0) {
        program.sum(result, formula / n);
        scalars.on_host[written] = std::accumulate(values.begin(), values.end(), Complex()) / double{n};
      } else if (kind == 1) {
        program.assign(result, 1.0 - scalar);
        scalars.on_host[written] = 1.0 - scalars.on_host[read];
      } else {
        program.assign(target->view(target_at, n), formula);
        std::copy(values.begin(), values.end(), target->on_host.begin() + target_at);
      }
    }
    program.run();
    for (const Mirrored& array : arrays)
      ASSERT_TRUE(near(widened(array.on_device), array.on_host, 1e-10)) << trial;
  }
}

TEST_P(Programs, AReplayedLoopStopsAtTheExactTurn) {
  const auto& queue = Access::queue(device());
  const Vector<double> x(device(), 5000);
  const Scalar<double> stop(device()), total(device());
  Program loop(queue, nullptr, Access::inner(stop));
  loop.assign(Access::inner(x), Access::inner(x) + 1.0);
  loop.sum(Access::inner(total), Access::inner(x));
  loop.assign(Access::inner(stop), less(10.5 * 5000, Access::inner(total)));
  for (int batch = 0; batch < 5; ++batch) loop.replay(4);
  EXPECT_EQ(x.to_host(), std::vector(5000, 11.0));
}

}  // namespace
}  // namespace spargo::test
