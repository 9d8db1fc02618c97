#include "precond/precond.hpp"

namespace spargo::detail {
namespace {

class Identity final : public ShapedOperator {
 public:
  explicit Identity(const LinearOperator& matrix) : ShapedOperator(matrix) {}
  Term formula(Mode, const Term& x) const override { return x; }
};

}  // namespace

Preconditioner identity(const LinearOperator& matrix) { return {std::make_shared<Identity>(matrix)}; }

}  // namespace spargo::detail
