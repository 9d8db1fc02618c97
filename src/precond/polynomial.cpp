#include "precond/polynomial.hpp"

#include <cmath>

namespace spargo::detail {

Polynomial chebyshev_steps(int steps, double lowest, double highest) {
  const double centre = (highest + lowest) / 2, radius = (highest - lowest) / 2;
  Polynomial polynomial = {{0, 1 / centre}};
  for (double rho = radius / centre; std::ssize(polynomial) < steps;) {
    const double last = std::exchange(rho, 1 / (2 * centre / radius - rho));
    polynomial.push_back({rho * last, 2 * rho / radius});
  }
  return polynomial;
}

Term iterated(Program& program, const Polynomial& steps, const LinearOperator& matrix, const Array& inverse,
              Mode mode, const Array& b, SmootherState& x) {
  const Term scaling = mode == Mode::adjoint ? conj(inverse) : Term(inverse);
  const bool from_zero = x.is_zero;
  Term next;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (k > 0) x.move_to(program, next);
    const auto [momentum, weight] = steps[k];
    if (x.is_zero) {
      next = weight * scaling * b;
      continue;
    }
    const Term onward = k == 0 || momentum == 0 ? Term(x.now)
                        : k == 1 && from_zero   ? (1 + momentum) * x.now
                                                : x.now + momentum * (x.now - x.spare);
    next = onward + weight * scaling * (b - matrix.formula(mode, x.now));
  }
  return next;
}

// Power iteration, measured in the norm of D, in which a Hermitian matrix keeps its symmetry.
double highest_eigenvalue(const LinearOperator& matrix, const Array& inverse, int products) {
  const QueuePtr& queue = matrix.queue();
  SmootherState v{make_array(queue, matrix.type(), matrix.height()),
                  make_array(queue, matrix.type(), matrix.height())};
  const Array norms = make_array(queue, real_of(matrix.type()), 2);
  const Term root = sqrt(abs(inverse));
  // Evenly spread phases whose steps keep growing, so that every frequency is present.
  const Term index = convert(positions(matrix.height()), Type::u32) + 1U;
  Program program(queue);
  v.move_to(program, root * (convert(index * index * 2654435761U, norms.type) * 0x1p-32 - 0.5));
  for (int k = 0; k < products; ++k) {
    v.move_to(program, inverse * matrix.formula(Mode::plain, v.now) * 0.5);
    if (k >= products - 2) program.norm2(element(norms, products - 1 - k), where(root, v.now / root, 0.0));
  }
  program.run();
  const auto found = to_complex_host(norms);
  const double estimate = 2 * found[0].real() / found[1].real();
  return std::isfinite(estimate) && estimate > 0 ? estimate : 1;
}

}  // namespace spargo::detail
