#include "precond/polynomial.hpp"

#include <cmath>

namespace spargo::detail {

Polynomial chebyshev_steps(int steps, double lowest, double highest) {
  const double centre = (highest + lowest) / 2, radius = (highest - lowest) / 2;
  Polynomial polynomial = {{.momentum = 0, .weight = 1 / centre}};
  double rho = radius / centre;
  for (int step = 1; step < steps; ++step) {
    const double next_rho = 1 / (2 * centre / radius - rho);
    polynomial.push_back({.momentum = next_rho * rho, .weight = 2 * next_rho / radius});
    rho = next_rho;
  }
  return polynomial;
}

Term iterate_polynomial(Program& program, const Polynomial& steps, const LinearOperator& matrix,
                        const Array& inverse_diagonal, Mode mode, const Array& b, SmootherState& x) {
  const Term scaling = mode == Mode::adjoint ? conj(inverse_diagonal) : Term(inverse_diagonal);
  const bool starts_from_zero = x.is_zero;
  const auto with_momentum = [&](std::size_t step) -> Term {
    const double momentum = steps[step].momentum;
    if (step == 0 || momentum == 0) return x.current;
    if (step == 1 && starts_from_zero) return (1 + momentum) * x.current;
    return x.current + momentum * (x.current - x.previous);
  };

  Term next;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (step > 0) x.advance(program, next);
    const double weight = steps[step].weight;
    if (x.is_zero) {
      next = weight * scaling * b;
    } else {
      next = with_momentum(step) + weight * scaling * (b - matrix.formula(mode, x.current));
    }
  }
  return next;
}

// The iterates are measured in the norm of D, in which D⁻¹A is Hermitian where A is. Each step halves them,
// since the eigenvalue is usually near 2.
double highest_eigenvalue(const LinearOperator& matrix, const Array& inverse_diagonal, int steps) {
  const QueuePtr& queue = matrix.queue();
  SmootherState v{make_array(queue, matrix.type(), matrix.height()),
                  make_array(queue, matrix.type(), matrix.height())};
  const Array norms = make_array(queue, real_of(matrix.type()), 2);
  const Term scale = sqrt(abs(inverse_diagonal));
  Program program(queue);
  v.advance(program, scale * pseudorandom(matrix.height(), norms.type, 2654435761U));
  for (int step = 0; step < steps; ++step) {
    v.advance(program, inverse_diagonal * matrix.formula(Mode::plain, v.current) * 0.5);
    const int steps_left = steps - 1 - step;
    if (steps_left < 2) program.norm2(element(norms, steps_left), where(scale, v.current / scale, 0.0));
  }
  program.run();
  const auto found = to_complex_host(norms);
  const double estimate = 2 * found[0].real() / found[1].real();
  return std::isfinite(estimate) && estimate > 0 ? estimate : 1;
}

}  // namespace spargo::detail
