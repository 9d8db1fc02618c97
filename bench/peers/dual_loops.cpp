// A user's loops on the CPU: with the derivative written out, and with spargo's scalars.

#include "peers/dual_loops.hpp"

#include <spargo/dual.hpp>

namespace bench {
namespace {

/// An entry's parts are neighbours. `fixed` and `room` are 0 where they are not known when compiling.
template <int fixed, int room>
class HandLoop final : public Contender {
 public:
  HandLoop(const char* name, const DualTask& task)
      : Contender(name),
        task_(task),
        a_(filled(task.entries(), numbers_of_a)),
        x_(filled(task.cols, numbers_of_x)),
        y_(task.rows * parts()) {}

  std::vector<double> result() override {
    return task_.sampled([&](int c, std::int64_t i) { return y_[i * parts() + c]; });
  }

 private:
  std::int64_t parts() const { return 1 + (fixed > 0 ? fixed : task_.tangents); }

  std::vector<double> filled(std::int64_t size, DualNumbers numbers) const {
    std::vector<double> array(size * parts());
#pragma omp parallel for
    for (std::int64_t k = 0; k < size; ++k)
      for (int c = 0; c < parts(); ++c) array[k * parts() + c] = numbers(c, k);
    return array;
  }

  void add(double* __restrict sum, std::int64_t k, std::int64_t j) const {
    const double *a = &a_[k * parts()], *x = &x_[j * parts()];
    sum[0] += a[0] * x[0];
    for (int c = 1; c < parts(); ++c) sum[c] += a[c] * x[0] + a[0] * x[c];
  }

  void run() override {
    const auto clear = [&](std::int64_t i) { std::fill_n(&y_[i * parts()], parts(), 0.0); };
    walk(
        task_,
        [&](std::int64_t i, std::int64_t begin, std::int64_t end, const auto& column_of) {
          double own[1 + room] = {};
          if (room == 0) clear(i);
          for (std::int64_t k = begin; k < end; ++k) add(room > 0 ? own : &y_[i * parts()], k, column_of(k));
          if (room > 0) std::copy_n(own, parts(), &y_[i * parts()]);
        },
        clear, [&](std::int64_t i, std::int64_t k, std::int64_t j) { add(&y_[i * parts()], k, j); });
  }

  DualTask task_;
  std::vector<double> a_, x_, y_;
};

template <class D>
struct Ours {
  using Number = D;
  static D zero(int tangents) { return 0 * D::variable(0, 0, tangents); }
  static double& part(D& number, int c) { return c == 0 ? number.value() : number.tangent(c - 1); }
};

}  // namespace

void add_dual_loops(const DualTask& task, Rivals& rivals) {
  using namespace spargo;
  with_tangents(task.tangents, [&](auto count, auto room) {
    rivals = {rival<HandLoop<count, count>>(true, "by hand, fixed", task),
              rival<HandLoop<0, room>>(true, "by hand, bounded", task),
              rival<HandLoop<0, 0>>(true, "by hand, dynamic", task),
              rival<ScalarLoop<Ours<Dual<double, count>>>>(false, "Dual", task),
              rival<ScalarLoop<Ours<BoundedDual<double, room>>>>(false, "BoundedDual", task),
              rival<ScalarLoop<Ours<DynamicDual<double>>>>(false, "DynamicDual", task)};
  });
}

}  // namespace bench
