#include "solver/iterate.hpp"

#include "core/error.hpp"

namespace spargo::detail {

Iterate::Iterate(const SystemMatrix& matrix, Mode mode, const Array& b, const Array& x, Tolerance tolerance)
    : matrix_(matrix), mode_(mode), x_(x), check_(matrix, mode, b, tolerance) {}

void Iterate::start(const ResidualNorms& norms, const Array& r) {
  norms_ = norms;
  if (check_.b_norm() == 0) {
    evaluate(x_, 0.0);
    norms_ = {};
    return;
  }
  if (!norms_.is_finite()) {
    if (const offset_t k = first_not_finite(x_); k >= 0)
      fail("the first guess holds NaN or Inf at position {} (counting from 0)", as_given(x_.split, k));
    fail("the product of the matrix and the first guess holds NaN or Inf");
  }
  if (!matrix_.null_space().empty()) {
    matrix_.null_space().remove_from_solution(mode_, x_);
    norms_ = compute_residual(r);
  }
}

ResidualNorms Iterate::compute_residual(const Array& r, ConvergenceCheck::Scaled scaled) {
  const ConvergenceCheck::Measurement own{&check_, x_, r.memory ? r : make_array_like(queue_of(x_), x_),
                                          scaled};
  return ConvergenceCheck::measure({&own, 1}).front();
}

void Iterate::move_to(const Snapshot& other) {
  evaluate(x_, other.x);
  norms_ = other.norms;
}

void Iterate::remember() {
  if (!best_ || norms_.plain < best_->norms.plain) best_ = snapshot();
}

}  // namespace spargo::detail
