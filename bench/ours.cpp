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

class OurColumns final : public Contender {
 public:
  OurColumns(const Device& device, const Task& task, const std::string& name)
      : Contender(name),
        A_(matrix_of(device, task)),
        x_(device, task.rows, many_columns, task.vector,
           task.job == Job::columns ? Order::column_major : Order::row_major),
        y_(device, task.rows, many_columns, x_.order()) {}

  std::vector<double> result() override { return y_.to_host(); }

 private:
  void run() override { A_.multiply(1, x_, 0, y_); }
  void wait() override { A_.device().synchronize(); }

  SparseMatrix<double> A_;
  DenseMatrix<double> x_, y_;
};

class OurSquare final : public Contender {
 public:
  OurSquare(const Device& device, const Task& task, const std::string& name)
      : Contender(name), task_(task), A_(matrix_of(device, task)) {
    if (task.job == Job::square_again) plan_.emplace(A_.pattern(), A_.pattern());
  }

  std::vector<double> result() override {
    const Csr<double> csr = square().to_csr();
    return digest_of_square(task_, csr.row_offsets, csr.columns, csr.values);
  }

 private:
  SparseMatrix<double> square() const { return plan_ ? plan_->multiply(A_, A_) : A_ * A_; }
  void run() override { square(); }
  void wait() override { A_.device().synchronize(); }

  const Task& task_;
  SparseMatrix<double> A_;
  std::optional<ProductPlan> plan_;
};

}  // namespace

SparseMatrix<double> matrix_of(const Device& device, const Task& task) {
  return {Pattern::from_csr(device, task.rows, task.rows, task.offsets, task.columns), task.values};
}

SparseMatrix<double> fresh_copy(const SparseMatrix<double>& A) {
  SparseMatrix<double> copy(
      Pattern::from_csr(A.device(), A.rows(), A.cols(), A.pattern().row_offsets(), A.pattern().columns()),
      Vector<double>(A.values()));
  A.device().synchronize();
  return copy;
}

std::unique_ptr<Contender> ours(const Device& device, const Task& task, const std::string& name) {
  if (task.has_triangles()) return our_triangular(device, task, name);
  if (task.squares()) return std::make_unique<OurSquare>(device, task, name);
  if (task.job != Job::product) return std::make_unique<OurColumns>(device, task, name);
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
