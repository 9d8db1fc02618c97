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
                        const LinearOperator& relaxation, Mode mode, const Array& b, SmootherState& x) {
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
      next = weight * relaxation.formula(mode, b);
    } else {
      next = with_momentum(step) + weight * relaxation.formula(mode, b - matrix.formula(mode, x.current));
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

// The coefficients of CG give the tridiagonal matrix (Saad, 2003, section 6.7.3), and bisection its highest
// eigenvalue.
double highest_eigenvalue_by_lanczos(const LinearOperator& matrix, const LinearOperator& relaxation,
                                     const Array& inverse_diagonal, int steps) {
  const QueuePtr& queue = matrix.queue();
  const auto vector = [&] { return make_array(queue, matrix.type(), matrix.height()); };
  const Array r = vector(), z = vector(), p = vector(), q = vector();
  const Array rhos = make_array(queue, real_of(matrix.type()), steps),
              curvatures = make_array(queue, rhos.type, steps);
  Program program(queue);
  program.assign(
      r, where(inverse_diagonal,
               pseudorandom(matrix.height(), rhos.type, 2654435761U) / sqrt(abs(inverse_diagonal)), 0.0));
  for (int k = 0; k < steps; ++k) {
    if (k > 0) program.assign(r, r - element(rhos, k - 1) / element(curvatures, k - 1) * q);
    program.assign(z, relaxation.formula(Mode::plain, r));
    program.sum(element(rhos, k), real(conj(r) * z));
    program.assign(p, k == 0 ? Term(z) : z + element(rhos, k) / element(rhos, k - 1) * p);
    program.assign(q, matrix.formula(Mode::plain, p));
    program.sum(element(curvatures, k), real(conj(p) * q));
  }
  program.run();

  const auto rho = to_complex_host(rhos), curvature = to_complex_host(curvatures);
  std::vector<double> diagonal, squared_beside;
  double last = 0;
  // A small matrix is solved before the steps end, and the rest is then rounding.
  for (int k = 0; k < steps && (rho[k] / rho[0]).real() > 1e-9; ++k) {
    const double inverse_alpha = (curvature[k] / rho[k]).real(),
                 beta = k == 0 ? 0 : (rho[k] / rho[k - 1]).real();
    if (!std::isfinite(inverse_alpha)) break;
    diagonal.push_back(inverse_alpha + beta * last);
    squared_beside.push_back(beta * last * last);
    last = inverse_alpha;
  }
  const auto is_above_all = [&](double value) {
    double pivot = 1;
    for (std::size_t k = 0; k < diagonal.size() && pivot > 0; ++k)
      pivot = value - diagonal[k] - squared_beside[k] / pivot;
    return pivot > 0;
  };
  double low = 1, high = 1024;
  while (high > 1.001 * low) {
    const double middle = std::sqrt(low * high);
    (is_above_all(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace spargo::detail
