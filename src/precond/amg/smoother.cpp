#include "precond/amg/smoother.hpp"

#include "precond/amg/fsai.hpp"
#include "precond/diagonal.hpp"
#include "ranks/split_toolbox.hpp"
#include "vector/composed.hpp"

namespace spargo::detail {
namespace {

/// Chebyshev's polynomials of the fourth kind need no lowest eigenvalue (Lottes, 2023).
Polynomial fourth_kind_chebyshev(int count, double highest) {
  Polynomial steps;
  for (int k = 1; k <= count; ++k)
    steps.push_back(
        {.momentum = (2.0 * k - 3) / (2 * k + 1), .weight = (8.0 * k - 4) / (2 * k + 1) / highest});
  return steps;
}

/// A row whose Gershgorin disc reaches past `stable_up_to` gets a larger diagonal.
OperatorPtr damped_jacobi(const SmoothedMatrix& level, double stable_up_to) {
  const Array& inverse = level.inverse_diagonal;
  const Term damped = where(inverse, inverse / max((1.0 + level.ratios) / stable_up_to, 1.0), 0.0);
  return diagonal_operator(evaluated(level.exact.queue(), convert(damped, level.in_cycle.type())));
}

}  // namespace

double jacobi_radius(const SmoothedMatrix& level) {
  return highest_eigenvalue(
      level.in_cycle,
      contiguous_on(level.exact.queue(), convert(level.inverse_diagonal, level.in_cycle.type())), 6);
}

LevelSmoother chebyshev_smoother(const SmoothedMatrix& level, int steps, double radius) {
  const double highest = 1.1 * radius;
  return {damped_jacobi(level, highest * (1 + 0.9 / (steps * steps + 1))),
          fourth_kind_chebyshev(steps, highest)};
}

// Baker, Falgout, Kolev and Yang, 2011. Any weight under 2 converges.
LevelSmoother l1_jacobi_smoother(const SmoothedMatrix& level, int steps) {
  return {damped_jacobi(level, 1), Polynomial(steps, {.momentum = 0, .weight = 1.4})};
}

// A pair multiplies the error by 1 − a z + b z², where z is an eigenvalue.
LevelSmoother convection_smoother(const SmoothedMatrix& level, int steps) {
  const double a = 2.3, b = 2.1;
  Polynomial pairs;
  for (int pair = 0; pair < steps; ++pair) {
    pairs.push_back({.momentum = 0, .weight = std::sqrt(b)});
    pairs.push_back({.momentum = a / std::sqrt(b) - 2, .weight = std::sqrt(b)});
  }
  return {damped_jacobi(level, 1), pairs};
}

LevelSmoother fsai_smoother(const SmoothedMatrix& level, int steps, const FsaiPattern& pattern) {
  const Type type = level.in_cycle.type();
  const auto [factor, inverse_diagonal] = pattern.factors(level.exact, type);
  const Array inverse =
      evaluated(level.exact.queue(), convert(where(level.inverse_diagonal, inverse_diagonal, 0.0), type));
  const OperatorPtr relaxation = composed(whole_in_mode(*factor, Mode::adjoint)->packed_alone(),
                                          composed(diagonal_operator(inverse), factor->packed_alone()));
  return {relaxation, fourth_kind_chebyshev(steps, 1.1 * highest_eigenvalue_by_lanczos(
                                                             level.in_cycle, *relaxation, inverse, 8))};
}

}  // namespace spargo::detail
