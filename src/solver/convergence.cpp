#include "solver/convergence.hpp"

#include "core/error.hpp"

#include <cmath>

namespace spargo::detail {

Convergence::Convergence(const Setup& setup, Mode mode, const Array& b, double rtol, double atol)
    : setup_(setup),
      mode_(mode),
      A_(setup.matrix_in(mode)),
      b_(b),
      scales_(setup.row_scales(A_.mode)),
      norms_(make_array(queue_of(b), real_of(b.type), 3)),
      rtol_(rtol),
      atol_(atol) {
  const Elimination* elimination = setup.elimination();
  if (!elimination || !elimination->has_lone_rows()) return;
  in_empty_rows_ = norm_of(where(elimination->is_lone(), b, 0.0));
  if (in_empty_rows_ > 0 && std::isfinite(in_empty_rows_))
    b_ = evaluated(queue_of(b), where(elimination->is_lone(), 0.0, b));
}

void Convergence::solve_fixed_rows(Program& program, const Array& x, const Array& r) const {
  Array spare = r;
  program.assign(r, b_ - A_(program, x, spare));
  program.assign(x, x + setup_.elimination()->step_for(A_.mode, r));
}

ResidualNorms Convergence::measure(Program program, const Array& x, const Array& r, bool with_scaled) {
  Array spare = r;
  program.assign(r, b_ - A_(program, x, spare));
  program.norm2(element(norms_, 0), r);
  program.norm2(element(norms_, 1), b_);
  program.sum(element(norms_, 2), abs_squared(x * 0.0));
  program.run();
  const auto found = to_complex_host(norms_);
  in_null_space_ = setup_.null_space().remove_from_residual(mode_, r);
  if (!knows_b_) set_targets(std::hypot(found[1].real(), in_empty_rows_));

  const bool x_is_finite = found[2].real() == 0;
  if (!x_is_finite) return {NAN, NAN};
  ResidualNorms norms{in_null_space_ > 0 ? norm_of(r) : found[0].real()};
  if (scales_.memory && (with_scaled || meets_plain_test(norms) || setup_.elimination()))
    norms.scaled = scaled_norm(r);
  return norms;
}

Array Convergence::refinement_residual(const Array& x, int step) const {
  Array r;
  if (setup_.sparse()) {
    r = setup_.sparse()->accurate_residual(A_.mode, b_, x);
  } else {
    // An operator has only its own precision, but another multiple of x rounds another way at each step.
    const double multiple = 1.1 + 0.13 * step;
    Program program(queue_of(x));
    const Array input = evaluated(queue_of(x), multiple * x);
    const Term product = A_(program, input, r);
    r = make_array(queue_of(x), x.type, extent_of(x));
    program.assign(r, b_ - product / multiple);
    program.run();
  }
  setup_.null_space().remove_from_residual(mode_, r);
  return r;
}

void Convergence::set_targets(double b_norm) {
  if (!std::isfinite(b_norm)) {
    if (const offset_t k = first_not_finite(b_); k >= 0)
      fail("b holds NaN or Inf at position {} (counting from 0)", k);
    fail("the norm of b is too large for this precision; scale the system down");
  }
  knows_b_ = true;
  b_norm_ = b_norm;
  target_ = tolerance_ = std::max(rtol_ * b_norm_, atol_);
  const bool has_lasting_part = setup_.options().null_space.cols() > 0 || in_empty_rows_ > 0;
  if (const double lasting = std::hypot(in_null_space_, in_empty_rows_);
      has_lasting_part && lasting < tolerance_)
    target_ *= 0.99 * std::sqrt(1 - std::pow(lasting / tolerance_, 2));
}

double Convergence::scaled_norm(const Array& r) {
  Program program(queue_of(r));
  program.norm2(element(norms_, 0), abs(r) / scales_);
  program.norm2(element(norms_, 1), abs(b_) / scales_);
  program.run();
  const auto found = to_complex_host(norms_);
  scaled_b_norm_ = found[1].real();
  scaled_target_ = scaled_b_norm_ > 0 ? scaled_test_slack * relative(tolerance_) * scaled_b_norm_ : HUGE_VAL;
  return found[0].real();
}

bool Convergence::scaled_test_leads(const ResidualNorms& norms) const {
  return norms.scaled > scaled_target_ && norms.scaled / scaled_target_ > norms.plain / target_;
}

double Convergence::excess(const ResidualNorms& norms) const {
  return std::hypot(norms.plain / target_, norms.scaled / scaled_target_);
}

double Convergence::scaled_relative(const ResidualNorms& norms) const {
  return scales_.memory && scaled_b_norm_ > 0 ? norms.scaled / scaled_b_norm_ : relative(norms.plain);
}

Term Convergence::row_weights(const Array* is_free) const {
  constexpr double even_enough = 100;
  const Term counts = is_free ? *is_free * less(scales_, HUGE_VAL) : less(scales_, HUGE_VAL);
  const auto extreme = [&](Reduction kind, double neutral) {
    return value_of(evaluate_scalar(where(counts, scales_, neutral), scales_.type, kind));
  };
  const double least = extreme(Reduction::min, HUGE_VAL), most = extreme(Reduction::max, 0);
  // In a row with a larger scale than this, the plain test is the stricter one.
  const double crossover = std::min(target_ / scaled_target_, most);
  if (!(crossover > even_enough * least)) return {};
  return where(counts, least / combine(Op::minimum, scales_, crossover), least / crossover);
}

ResidualNorms Convergence::rounding(const Array& x) {
  if (!magnitudes_) magnitudes_ = setup_.sparse()->mapped([](const Term& value) { return abs(value); });
  const Array terms = evaluated(queue_of(x), magnitudes_->formula(A_.mode, abs(x)));
  const double epsilon = epsilon_of(x.type);
  return {epsilon * norm_of(terms), scales_.memory ? epsilon * norm_of(terms / scales_) : 0};
}

}  // namespace spargo::detail
