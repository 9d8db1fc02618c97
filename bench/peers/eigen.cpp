#include "contender.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

namespace bench {
namespace {

class EigenPeer final : public Contender {
 public:
  explicit EigenPeer(const Task& task)
      : Contender("Eigen"),
        given_(Eigen::VectorXd::Map(task.vector.data(), task.rows)),
        result_(task.rows),
        solves_(task.iterations > 0) {
    const std::vector<int> offsets = task.narrow_offsets();
    A_ = Eigen::Map<const Matrix>(task.rows, task.rows, offsets.back(), offsets.data(), task.columns.data(),
                                  task.values.data());
    cg_.setTolerance(0).setMaxIterations(task.iterations);
    if (solves_) cg_.compute(A_);
  }

  std::vector<double> result() override { return {result_.begin(), result_.end()}; }

 private:
  void run() override {
    if (solves_) {
      result_ = cg_.solve(given_);
    } else {
      result_.noalias() = A_ * given_;
    }
  }

  // By rows and with both triangles, which is the form that Eigen runs on all threads.
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  Matrix A_;
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper> cg_;
  Eigen::VectorXd given_, result_;
  bool solves_;
};

}  // namespace

void add_eigen(const Task& task, Contenders& contenders) {
  contenders.push_back(std::make_unique<EigenPeer>(task));
}

}  // namespace bench
