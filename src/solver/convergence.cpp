#include "solver/convergence.hpp"

#include "core/error.hpp"
#include "vector/panel.hpp"

#include <cmath>

namespace spargo::detail {

ConvergenceCheck::ConvergenceCheck(const SystemMatrix& matrix, Mode mode, const Array& b, Tolerance tolerance)
    : matrix_(matrix),
      mode_(mode),
      A_(matrix.in_mode(mode)),
      b_(b),
      scales_(matrix.row_scales(A_.mode)),
      given_(tolerance) {
  const Elimination* elimination = matrix.elimination();
  if (!elimination || !elimination->has_isolated_rows()) return;
  in_empty_rows_ = norm_of(where(elimination->is_isolated(), b, 0.0));
  // A value that is not finite stays in b, so that the error can give its position.
  if (in_empty_rows_ > 0 && std::isfinite(in_empty_rows_))
    b_ = evaluated(queue_of(b), where(elimination->is_isolated(), 0.0, b));
}

std::vector<ResidualNorms> ConvergenceCheck::measure(std::span<const Measurement> columns,
                                                     FixedRows fixed_rows) {
  std::vector<ResidualNorms> norms;
  if (columns.empty()) return norms;
  const ConvergenceCheck& any = *columns.front().check;
  for_each_panel(std::ssize(columns), panel_for(columns.size()), [&](offset_t first, int count) {
    const std::span<const Measurement> panel = columns.subspan(first, count);
    const std::vector<Sums> sums = any.find_residuals(panel, fixed_rows);
    for (int k = 0; k < count; ++k)
      norms.push_back(panel[k].check->norms_from(sums[k], panel[k].r, panel[k].scaled));
  });
  return norms;
}

std::vector<ConvergenceCheck::Sums> ConvergenceCheck::find_residuals(std::span<const Measurement> panel,
                                                                     FixedRows fixed_rows) const {
  std::vector<Array> each_b, each_x, each_r;
  for (const Measurement& column : panel) {
    each_b.push_back(column.check->b_);
    each_x.push_back(column.x);
    each_r.push_back(column.r);
  }
  const int columns = panel_for(panel.size());
  const QueuePtr& queue = queue_of(each_r[0]);
  const Array b = joined(each_b, columns), x = interleaved(each_x, columns);
  const Array r = columns == 1 ? each_r[0] : make_array_like(queue, x);
  const Array norms = make_array(queue, real_of(b.type), 3, columns);

  Program program(queue);
  Array spare = r;
  if (fixed_rows == FixedRows::solved_first) {
    program.assign(r, b - A_(program, x, spare));
    program.assign(x, x + matrix_.elimination()->step_for(A_.mode, r));
  }
  program.assign(r, b - A_(program, x, spare));
  program.norm2(element(norms, 0), r);
  program.norm2(element(norms, 1), b);
  // An entry of x that is in no equation would not show in r.
  program.sum(element(norms, 2), convert(is_not_finite(x), norms.type));
  program.run();
  if (fixed_rows == FixedRows::solved_first) scatter_columns(each_x, x);
  scatter_columns(each_r, r);

  const auto found = to_complex_host(entries_of(norms));
  std::vector<Sums> sums(panel.size());
  for (int k = 0; k < std::ssize(panel); ++k)
    sums[k] = {found[k].real(), found[columns + k].real(), found[2 * columns + k].real()};
  return sums;
}

ResidualNorms ConvergenceCheck::norms_from(const Sums& sums, const Array& r, Scaled scaled) {
  const auto [r_norm, b_norm, not_finite_in_x] = sums;
  in_null_space_ = matrix_.null_space().remove_from_residual(mode_, r);
  if (!has_measured_b_) set_targets(std::hypot(b_norm, in_empty_rows_));
  if (not_finite_in_x > 0 || !std::isfinite(r_norm)) return {HUGE_VAL, HUGE_VAL};

  ResidualNorms norms{.plain = in_null_space_ > 0 ? norm_of(r) : r_norm};
  const bool may_decide = meets_plain_test(norms) || matrix_.elimination();
  if (scales_.memory && (may_decide || scaled == Scaled::always)) norms.scaled = scaled_norm(r);
  return norms;
}

Array ConvergenceCheck::refinement_residual(const Array& x, int step) const {
  Array r;
  if (matrix_.sparse()) {
    r = matrix_.sparse()->accurate_residual(A_.mode, b_, x);
  } else {
    // An operator has only its own precision, but another multiple of x rounds another way at each step.
    const double multiple = 1.1 + 0.13 * step;
    Program program(queue_of(x));
    const Array input = evaluated(queue_of(x), multiple * x);
    Array spare;
    const Term product = A_(program, input, spare);
    r = make_array(queue_of(x), x.type, extent_of(x));
    program.assign(r, b_ - product / multiple);
    program.run();
  }
  matrix_.null_space().remove_from_residual(mode_, r);
  return r;
}

void ConvergenceCheck::set_targets(double b_norm) {
  if (!std::isfinite(b_norm)) {
    if (const offset_t k = first_not_finite(b_); k >= 0)
      fail("b holds NaN or Inf at position {} (counting from 0)", as_given(b_.split, k));
    fail("the norm of b is too large for this precision; scale the system down");
  }
  has_measured_b_ = true;
  b_norm_ = b_norm;
  tolerance_ = std::max(given_.rtol * b_norm_, given_.atol);
  target_ = tolerance_;

  // A part of the residual that no x can change is orthogonal to the rest, which must make up for it.
  const bool may_have_lasting_part = !matrix_.null_space().empty() || in_empty_rows_ > 0;
  const double lasting = std::hypot(in_null_space_, in_empty_rows_);
  if (may_have_lasting_part && lasting < tolerance_)
    target_ *= 0.99 * std::sqrt(1 - std::pow(lasting / tolerance_, 2));
}

double ConvergenceCheck::scaled_norm(const Array& r) {
  const Array norms = make_array(queue_of(r), real_of(r.type), 2);
  Program program(queue_of(r));
  program.norm2(element(norms, 0), abs(r) / scales_);
  program.norm2(element(norms, 1), abs(b_) / scales_);
  program.run();
  const auto found = to_complex_host(norms);
  scaled_b_norm_ = found[1].real();
  scaled_target_ = scaled_b_norm_ > 0 ? scaled_test_slack * relative(tolerance_) * scaled_b_norm_ : HUGE_VAL;
  return found[0].real();
}

bool ConvergenceCheck::scaled_test_leads(const ResidualNorms& norms) const {
  return fails_scaled_test(norms) && norms.scaled / scaled_target_ > norms.plain / target_;
}

double ConvergenceCheck::excess(const ResidualNorms& norms) const {
  return std::hypot(norms.plain / target_, norms.scaled / scaled_target_);
}

double ConvergenceCheck::scaled_relative(const ResidualNorms& norms) const {
  return scales_.memory && scaled_b_norm_ > 0 ? norms.scaled / scaled_b_norm_ : relative(norms.plain);
}

Term ConvergenceCheck::row_weights(const Array* is_free) const {
  constexpr double even_enough = 100;
  const Term is_not_empty = less(scales_, HUGE_VAL);
  const Term is_seen = is_free ? both(*is_free, is_not_empty) : is_not_empty;
  const auto extreme = [&](Reduction kind, double neutral) {
    return value_of(evaluate_scalar(where(is_seen, scales_, neutral), scales_.type, kind));
  };
  const double least = extreme(Reduction::min, HUGE_VAL), most = extreme(Reduction::max, 0);
  // In a row with a larger scale than this, the plain test is the stricter one.
  const double crossover = std::min(target_ / scaled_target_, most);
  if (crossover > even_enough * least)
    return where(is_seen, least / min(scales_, crossover), least / crossover);
  return {};
}

ResidualNorms ConvergenceCheck::rounding_level(const Array& x) {
  if (!magnitudes_) magnitudes_ = matrix_.magnitudes();
  const Array terms = evaluated(queue_of(x), magnitudes_->formula(A_.mode, abs(x)));
  const double epsilon = epsilon_of(x.type);
  return {.plain = epsilon * norm_of(terms),
          .scaled = scales_.memory ? epsilon * norm_of(terms / scales_) : 0};
}

}  // namespace spargo::detail
