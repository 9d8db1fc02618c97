// Chebyshev iteration from a zero guess on the system scaled by Jacobi (Saad, 2003, section 12.3), with one
// pass for each product.

#include "core/error.hpp"
#include "precond/precond.hpp"

namespace spargo::detail {
namespace {

class Chebyshev final : public ShapedOperator {
 public:
  Chebyshev(MatrixPtr matrix, OperatorPtr jacobi, int degree, double lowest, double highest)
      : ShapedOperator(matrix->queue(), matrix->type(), matrix->rows(), matrix->cols()),
        matrix_(std::move(matrix)),
        jacobi_(std::move(jacobi)),
        degree_(degree),
        centre_((highest + lowest) / 2),
        radius_((highest - lowest) / 2) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    // Each iterate overwrites the one before the last, and the final one must land in y.
    Array now = program.room(Scratch::operand, type(), rows()), before = y;
    if (degree_ % 2 == 0) std::swap(now, before);
    program.assign(now, jacobi_->formula(mode, x) * (1 / centre_));
    double rho = radius_ / centre_;
    for (int step = 0; step < degree_; ++step) {
      const double next_rho = 1 / (2 * centre_ / radius_ - rho);
      const Term change = jacobi_->formula(mode, x - matrix_->formula(mode, now)) * (2 * next_rho / radius_);
      program.assign(before, now + next_rho * rho * (step == 0 ? Term(now) : now - before) + change);
      std::swap(now, before);
      rho = next_rho;
    }
  }

 private:
  MatrixPtr matrix_;
  OperatorPtr jacobi_;
  int degree_;
  double centre_, radius_;
};

/// By power iteration on the matrix scaled from both sides, which has the same eigenvalues and keeps its
/// symmetry. That comes from below, so it gets a margin.
double highest_eigenvalue(const Matrix& matrix) {
  const Array scale = evaluated(matrix.queue(), 1.0 / sqrt(abs(matrix.diagonal())));
  const Array v = make_array(matrix.queue(), matrix.type(), matrix.rows()),
              w = make_array(matrix.queue(), v.type, v.size);
  const Array norm = make_scalar(matrix.queue(), real_of(v.type));
  const Term index = convert(positions(v.size) + 1, norm.type);
  Program start(matrix.queue()), step(matrix.queue());
  start.assign(w, sin(index * sqrt(index)));
  start.norm2(norm, w);
  step.assign(v, scale * w / norm);
  step.assign(w, scale * matrix.formula(Mode::plain, v));
  step.norm2(norm, w);
  start.run();
  step.replay(15);
  return 1.1 * value_of(norm);
}

}  // namespace

Preconditioner chebyshev(const MatrixPtr& matrix, const ChebyshevOptions& options) {
  Preconditioner scaling = jacobi(*matrix);
  if (!scaling.op || matrix->rows() == 0) return scaling;
  const double estimate = options.highest ? *options.highest : highest_eigenvalue(*matrix);
  const double highest = std::max(estimate, options.highest ? 0 : 1.1 * options.lowest.value_or(1));
  const double lowest = options.lowest.value_or(highest / 30);
  return {std::make_shared<Chebyshev>(matrix, scaling.op, options.degree, lowest, highest),
          fmt::format("The polynomial is for eigenvalues from {:.3g} to {:.3g}.", lowest, highest)};
}

}  // namespace spargo::detail
