#include "vector_task.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/Jacobi>
#include <Eigen/SparseCore>

namespace bench {
namespace {

// By rows and with both triangles, which is the form that Eigen runs on all threads.
using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
template <int order>
using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, order>;

Matrix matrix_of(const Task& task) {
  const std::vector<int> offsets = task.narrow_offsets();
  return Eigen::Map<const Matrix>(task.rows, task.rows, offsets.back(), offsets.data(), task.columns.data(),
                                  task.values.data());
}

class EigenPeer final : public Contender {
 public:
  explicit EigenPeer(const Task& task)
      : Contender("Eigen"),
        A_(matrix_of(task)),
        given_(Eigen::VectorXd::Map(task.vector.data(), task.rows)),
        result_(task.rows),
        solves_(task.iterations > 0) {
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

  Matrix A_;
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper> cg_;
  Eigen::VectorXd given_, result_;
  bool solves_;
};

template <int order>
class EigenColumns final : public Contender {
 public:
  explicit EigenColumns(const Task& task)
      : Contender("Eigen"),
        A_(matrix_of(task)),
        x_(Dense<order>::Map(task.vector.data(), task.rows, many_columns)),
        y_(x_) {}
  std::vector<double> result() override { return {y_.data(), y_.data() + y_.size()}; }

 private:
  void run() override { y_.noalias() = A_ * x_; }

  Matrix A_;
  Dense<order> x_, y_;
};

class EigenSquare final : public Contender {
 public:
  explicit EigenSquare(const Task& task) : Contender("Eigen"), task_(task), A_(matrix_of(task)) {}

  std::vector<double> result() override {
    square_.makeCompressed();
    const auto entries = square_.nonZeros();
    return digest_of_square(task_, {square_.outerIndexPtr(), square_.outerIndexPtr() + task_.rows + 1},
                            {square_.innerIndexPtr(), square_.innerIndexPtr() + entries},
                            {square_.valuePtr(), square_.valuePtr() + entries});
  }

 private:
  void run() override { square_ = A_ * A_; }

  const Task& task_;
  Matrix A_, square_;
};

class EigenLower final : public Contender {
 public:
  explicit EigenLower(const Task& task)
      : Contender("Eigen"),
        A_(matrix_of(task)),
        b_(Eigen::VectorXd::Map(task.vector.data(), task.rows)),
        x_(b_) {}
  std::vector<double> result() override { return {x_.begin(), x_.end()}; }

 private:
  void run() override { x_ = A_.triangularView<Eigen::Lower>().solve(b_); }

  Matrix A_;
  Eigen::VectorXd b_, x_;
};

class EigenVectors final : public VectorContender {
 public:
  explicit EigenVectors(const VectorTask& given) : VectorContender("Eigen", given) { reset(); }

 private:
  void reset() override {
    for (const auto& [vector, values] : {std::pair{&x_, &task.x}, {&y_, &task.y}, {&z_, &task.z}})
      *vector = Eigen::VectorXd::Map(values->data(), static_cast<Eigen::Index>(values->size()));
  }

  std::vector<double> outcome() override {
    return task.reduces() ? std::vector{number_} : std::vector<double>(x_.begin(), x_.end());
  }

  void run() override {
    Eigen::Index at = 0;
    switch (task.operation) {
      case Operation::copy: x_ = y_; break;
      case Operation::scale: x_ *= factor_a; break;
      case Operation::add: x_ = y_ + z_; break;
      case Operation::axpy: x_ += factor_a * y_; break;
      case Operation::axpby: x_ = factor_a * y_ + factor_b * z_; break;
      case Operation::add_axpby: x_ += factor_a * y_ + factor_b * z_; break;
      case Operation::rotate:
        Eigen::internal::apply_rotation_in_the_plane(x_, y_, Eigen::JacobiRotation<double>(cosine, sine));
        break;
      case Operation::swap: x_.array().swap(y_.array()); break;
      case Operation::dot: number_ = x_.dot(y_); break;
      case Operation::sum: number_ = x_.sum(); break;
      case Operation::norm1: number_ = x_.lpNorm<1>(); break;
      case Operation::norm2: number_ = x_.norm(); break;
      case Operation::norm_inf: number_ = x_.lpNorm<Eigen::Infinity>(); break;
      case Operation::argmax:
        x_.cwiseAbs().maxCoeff(&at);
        number_ = static_cast<double>(at);
        break;
      case Operation::product:
        if (task.by_rows()) {
          x_.noalias() = Dense<Eigen::RowMajor>::Map(z_.data(), x_.size(), y_.size()) * y_;
        } else {
          x_.noalias() = Dense<Eigen::ColMajor>::Map(z_.data(), x_.size(), y_.size()) * y_;
        }
    }
  }

  Eigen::VectorXd x_, y_, z_;
  double number_ = 0;
};

}  // namespace

void add_eigen(const Task& task, Contenders& contenders) {
  if (task.job == Job::product) contenders.push_back(std::make_unique<EigenPeer>(task));
  if (task.job == Job::columns) contenders.push_back(std::make_unique<EigenColumns<Eigen::ColMajor>>(task));
  if (task.job == Job::columns_by_rows)
    contenders.push_back(std::make_unique<EigenColumns<Eigen::RowMajor>>(task));
  if (task.job == Job::lower_solve) contenders.push_back(std::make_unique<EigenLower>(task));
  if (task.job == Job::square) contenders.push_back(std::make_unique<EigenSquare>(task));
}

void add_eigen(const VectorTask& task, Contenders& contenders) {
  contenders.push_back(std::make_unique<EigenVectors>(task));
}

}  // namespace bench
