#include "precond/precond.hpp"

namespace spargo::detail {
namespace {

class Identity final : public ShapedOperator {
 public:
  using ShapedOperator::ShapedOperator;
  Term formula(Mode, const Term& x) const override { return x; }
};

}  // namespace

Preconditioner identity(const LinearOperator& matrix) {
  return {std::make_shared<Identity>(matrix.queue(), matrix.type(), matrix.rows(), matrix.cols())};
}

}  // namespace spargo::detail
