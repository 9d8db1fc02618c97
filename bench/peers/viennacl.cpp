#include "vector_task.hpp"

#define VIENNACL_WITH_OPENMP
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/jacobi_precond.hpp>
#include <viennacl/linalg/norm_1.hpp>
#include <viennacl/linalg/norm_inf.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/linalg/sum.hpp>
#include <viennacl/matrix.hpp>

#include <optional>

namespace bench {
namespace {

class ViennaClPeer final : public Contender {
 public:
  explicit ViennaClPeer(const Task& task)
      : Contender("ViennaCL"), given_(task.rows), result_(task.rows), iterations_(task.iterations) {
    A_.set(task.narrow_offsets().data(), task.columns.data(), task.values.data(), task.rows, task.rows,
           task.values.size());
    viennacl::copy(task.vector, given_);
    if (iterations_ > 0) jacobi_.emplace(A_, viennacl::linalg::jacobi_tag());
  }

  std::vector<double> result() override {
    std::vector<double> values(result_.size());
    viennacl::copy(result_, values);
    return values;
  }

 private:
  void run() override {
    if (jacobi_) {
      result_ = viennacl::linalg::solve(A_, given_, viennacl::linalg::cg_tag(0, iterations_), *jacobi_);
    } else {
      result_ = viennacl::linalg::prod(A_, given_);
    }
  }

  viennacl::compressed_matrix<double> A_;
  viennacl::vector<double> given_, result_;
  std::optional<viennacl::linalg::jacobi_precond<viennacl::compressed_matrix<double>>> jacobi_;
  int iterations_;
};

class ViennaClVectors final : public VectorContender {
 public:
  explicit ViennaClVectors(const VectorTask& given)
      : VectorContender("ViennaCL", given), x_(task.x.size()), y_(task.y.size()), z_(task.z.size()) {
    reset();
  }

 private:
  void reset() override {
    for (const auto& [vector, values] : {std::pair{&x_, &task.x}, {&y_, &task.y}, {&z_, &task.z}})
      viennacl::fast_copy(*values, *vector);
  }

  std::vector<double> outcome() override {
    std::vector<double> values(x_.size());
    viennacl::fast_copy(x_, values);
    return task.reduces() ? std::vector{number_} : values;
  }

  template <class Layout>
  void multiply() {
    auto* entries = reinterpret_cast<double*>(z_.handle().ram_handle().get());
    x_ = viennacl::linalg::prod(
        viennacl::matrix<double, Layout>(entries, viennacl::MAIN_MEMORY, x_.size(), y_.size()), y_);
  }

  void run() override {
    namespace linalg = viennacl::linalg;
    switch (task.operation) {
      case Operation::copy: x_ = y_; break;
      case Operation::scale: x_ *= factor_a; break;
      case Operation::add: x_ = y_ + z_; break;
      case Operation::axpy: x_ += factor_a * y_; break;
      case Operation::axpby: x_ = factor_a * y_ + factor_b * z_; break;
      case Operation::add_axpby: x_ += factor_a * y_ + factor_b * z_; break;
      case Operation::rotate: linalg::plane_rotation(x_, y_, cosine, sine); break;
      case Operation::swap: viennacl::swap(x_, y_); break;
      case Operation::dot: number_ = linalg::inner_prod(x_, y_); break;
      case Operation::sum: number_ = linalg::sum(x_); break;
      case Operation::norm1: number_ = linalg::norm_1(x_); break;
      case Operation::norm2: number_ = linalg::norm_2(x_); break;
      case Operation::norm_inf: number_ = linalg::norm_inf(x_); break;
      case Operation::argmax: number_ = static_cast<double>(linalg::index_norm_inf(x_)); break;
      case Operation::product:
        task.by_rows() ? multiply<viennacl::row_major>() : multiply<viennacl::column_major>();
    }
  }

  viennacl::vector<double> x_, y_, z_;
  double number_ = 0;
};

}  // namespace

void add_viennacl(const Task& task, Contenders& contenders) {
  if (task.job == Job::product) contenders.push_back(std::make_unique<ViennaClPeer>(task));
}

void add_viennacl(const VectorTask& task, Contenders& contenders) {
  contenders.push_back(std::make_unique<ViennaClVectors>(task));
}

}  // namespace bench
