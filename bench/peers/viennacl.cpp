#include "contender.hpp"

#define VIENNACL_WITH_OPENMP
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/jacobi_precond.hpp>
#include <viennacl/linalg/prod.hpp>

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

}  // namespace

void add_viennacl(const Task& task, Contenders& contenders) {
  contenders.push_back(std::make_unique<ViennaClPeer>(task));
}

}  // namespace bench
