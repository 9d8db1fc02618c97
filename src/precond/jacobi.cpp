#include "precond/precond.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

class Jacobi final : public ShapedOperator {
 public:
  explicit Jacobi(const Array& inverse)
      : ShapedOperator(queue_of(inverse), inverse.type, extent_of(inverse), extent_of(inverse)),
        inverse_(inverse) {}

  Term formula(Mode mode, const Term& x) const override {
    return (mode == Mode::adjoint ? conj(inverse_) : Term(inverse_)) * x;
  }

 private:
  Array inverse_;
};

}  // namespace

Preconditioner jacobi(const Stored& matrix, bool magnitudes) {
  const Array inverse = matrix.diagonal();
  evaluate(inverse, 1.0 / (magnitudes ? abs(inverse) : inverse));
  if (const offset_t row = first_not_finite(inverse); row >= 0)
    return {nullptr, fmt::format("The preconditioner divides by the diagonal, which is zero, missing or too "
                                 "small in row {} (counting from 0).",
                                 row)};
  return {std::make_shared<Jacobi>(inverse)};
}

}  // namespace spargo::detail
