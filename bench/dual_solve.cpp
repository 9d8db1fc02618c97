// What the derivatives of a solve cost, over the solve alone. Each run has its own set-up, with default
// options.

#include "bench.hpp"
#include "core/stopwatch.hpp"

namespace bench {
namespace {

using namespace spargo;

constexpr int tangents = 8;

enum class Wanted { solution, forward, gradient };

/// The tangents of A and b are random, as is the loss's gradient for x. Its result is the errors of the
/// equations that define what it found, by plain loops.
class Derivative final : public Contender {
 public:
  Derivative(const Device& device, const Task& task, Wanted wanted)
      : Contender("spargo"),
        task_(task),
        wanted_(wanted),
        A_(matrix_of(device, task)),
        values_(A_.values(), tangents),
        b_(Vector<double>(device, task.vector), tangents) {
    for (int k = 0; k < tangents; ++k) {
      values_.tangent(k) = Vector<double>(device, random_vector(A_.entries(), 10 + k));
      b_.tangent(k) = Vector<double>(device, random_vector(task.rows, 20 + k));
    }
  }

  double time(int repeats) override {
    double seconds = 0;
    for (int k = 0; k < repeats; ++k) {
      const DualSparseMatrix<double> A(fresh_copy(A_).pattern(), values_);
      x_ = DualVector<double>(A.device(), task_.rows, tangents);
      A.device().synchronize();
      const detail::Stopwatch watch;
      const Solver<double> solver(A.value());
      if (wanted_ == Wanted::forward) {
        solve(solver, A, b_, x_);
      } else {
        VectorView<double> x = x_.value();
        solver.solve(b_.value(), x);
      }
      if (wanted_ == Wanted::gradient)
        gradient_ = Pullback<double>(solver, A.pattern(), x_.value()).gradient(b_.tangent(0));
      A.device().synchronize();
      seconds += watch.seconds();
    }
    return seconds / repeats;
  }

  std::vector<double> result() override {
    const std::vector<double> x = x_.value().to_host();
    std::vector<double> errors = {relative_difference(reference_product(task_, x), task_.vector)};
    for (int k = 0; wanted_ == Wanted::forward && k < tangents; ++k) {
      const std::vector<double> slopes = values_.tangent(k).to_host();
      const std::vector<double> change =
          reference_product({task_.rows, task_.offsets, task_.columns, slopes, x, 0}, x);
      std::vector<double> side = b_.tangent(k).to_host();
      for (int i = 0; i < task_.rows; ++i) side[i] -= change[i];
      errors.push_back(relative_difference(reference_product(task_, x_.tangent(k).to_host()), side));
    }
    if (wanted_ != Wanted::gradient) return errors;
    const std::vector<double> lambda = gradient_.b.to_host();
    std::vector<double> side(task_.rows), outer(task_.values.size());
    for (int i = 0; i < task_.rows; ++i) {
      for (std::int64_t k = task_.offsets[i]; k < task_.offsets[i + 1]; ++k) {
        side[task_.columns[k]] += task_.values[k] * lambda[i];
        outer[k] = -lambda[i] * x[task_.columns[k]];
      }
    }
    errors.push_back(relative_difference(side, b_.tangent(0).to_host()));
    errors.push_back(relative_difference(gradient_.values.to_host(), outer));
    return errors;
  }

 private:
  const Task& task_;
  Wanted wanted_;
  SparseMatrix<double> A_;
  DualVector<double> values_, b_, x_;
  Gradient<double> gradient_;
};

}  // namespace

void time_derivatives(Session& session, const Case& which) {
  const Csr<double> csr = read_matrix<double>(Device("cpu"), which.source).to_csr();
  const std::vector<double> b = random_vector(std::ssize(csr.row_offsets) - 1);
  const Task task{static_cast<int>(b.size()), csr.row_offsets, csr.columns, csr.values, b, 0};
  for (const Wanted wanted : {Wanted::forward, Wanted::gradient}) {
    Contenders contenders;
    for (const Wanted each : {wanted, Wanted::solution})
      contenders.push_back(std::make_unique<Derivative>(session.device, task, each));
    Result result = contest(
        session, which, contenders,
        [](const auto& errors) { return std::sqrt(reference_dot(errors, errors)); }, 5e-8);
    result.name += wanted == Wanted::forward ? ", 8 tangents" : ", gradient";
    result.extras = {{"plain_seconds", result.peers[0].second},
                     {"over_plain_solve", result.seconds / result.peers[0].second}};
    result.peers.clear();
    session.report(result);
  }
}

}  // namespace bench
