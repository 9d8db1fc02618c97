#include "bench.hpp"
#include "core/error.hpp"
#include "core/stopwatch.hpp"
#include "sparse/matrix.hpp"

#include <optional>

namespace bench {
namespace {

using namespace spargo;

class Ours final : public Contender {
 public:
  Ours(const Device& device, const Task& task, const std::string& name)
      : Contender(name),
        A_(matrix_of(device, task)),
        given_(device, task.vector),
        result_(device, task.rows),
        iterations_(task.iterations) {
    if (iterations_ > 0)
      solver_.emplace(
          A_, Options{.method = Method::cg, .precond = Precond::jacobi, .rtol = 0, .max_iters = iterations_});
  }

  std::vector<double> result() override { return result_.to_host(); }

 private:
  void run() override {
    if (!solver_) {
      result_ = A_ * given_;
      return;
    }
    result_ = 0.0;
    const Report report = solver_->solve(given_, result_);
    if (report.iterations != iterations_)
      detail::fail("CG stopped after {} of {} iterations", report.iterations, iterations_);
  }

  void wait() override { A_.device().synchronize(); }

  SparseMatrix<double> A_;
  Vector<double> given_, result_;
  int iterations_;
  std::optional<Solver<double>> solver_;
};

}  // namespace

SparseMatrix<double> matrix_of(const Device& device, const Task& task) {
  return {Pattern::from_csr(device, task.rows, task.rows, task.offsets, task.columns), task.values};
}

std::unique_ptr<Contender> ours(const Device& device, const Task& task, const std::string& name) {
  return std::make_unique<Ours>(device, task, name);
}

double bytes_read(const SparseMatrix<double>& matrix) {
  return static_cast<double>(detail::Access::inner(matrix)->packed().bytes_read());
}

double copy_bandwidth(const Device& device) {
  constexpr std::int64_t size = std::int64_t{1} << 26;
  constexpr int repeats = 4;
  Vector<double> x(device, size, 0.1), y(device, size);
  std::vector<double> times;
  for (int round = 0; round < 7; ++round) {
    const detail::Stopwatch watch;
    for (int k = 0; k < repeats; ++k) y = x;
    device.synchronize();
    times.push_back(watch.seconds() / repeats);
  }
  return 2.0 * sizeof(double) * size / median(times);
}

}  // namespace bench
