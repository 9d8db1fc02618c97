#include "api/solver.hpp"

#include "api/conversions.hpp"
#include "solver/inverse.hpp"
#include "solver/iteration_log.hpp"
#include "solver/option_table.hpp"
#include "solver/solver.hpp"

namespace spargo::api {
namespace {

/// One report for a complex column from those of its two parts, whose right-hand sides have that norm
/// together.
Report joined_report(const Report& real, const Report& imaginary, double b_norm, double tolerance) {
  const double residual = std::hypot(real.residual, imaginary.residual);
  // A part that is mere noise beside the other need not lie in the range of a singular matrix.
  const auto is_noise = [&](const Report& part, const Report& other) {
    return part.reason == Reason::inconsistent && other.converged() && residual <= tolerance;
  };
  Report report = is_noise(imaginary, real)   ? real
                  : is_noise(real, imaginary) ? imaginary
                                              : summary_of({real, imaginary});
  report.residual = residual;
  report.relative_residual = b_norm > 0 ? residual / b_norm : 0;
  return report;
}

/// Across ranks the caller's arrays have this rank's rows.
detail::Block spread(const detail::Setup& setup, detail::Block own) {
  own.row_split = setup.given_split();
  return own;
}

/// For a real matrix and complex columns, whose real and imaginary parts are then columns of their own. Each
/// part gets its share of atol.
std::vector<Report> solve_parts(const detail::Setup& setup, Mode mode, const Array& b, const Array& x,
                                std::span<const double> of_columns) {
  const Type type = setup.matrix().given()->type();
  check_all_finite(spread(setup, block_in(b)), "b");
  check_all_finite(spread(setup, block_in(x)), "the first guess");
  const detail::Block sides = spread(setup, parts_in(type, b)), unknowns = spread(setup, parts_in(type, x));
  std::vector<double> b_norms, shares;
  for (offset_t k = 0; k < sides.cols; k += 2) {
    const double real = norm_of(column_of(sides, k)), imaginary = norm_of(column_of(sides, k + 1));
    const double whole = b_norms.emplace_back(std::hypot(real, imaginary));
    for (const double part : {real, imaginary})
      shares.push_back(whole > 0 ? of_columns[k / 2] * part / whole : 0);
  }
  const std::vector<Report> of_parts = checked_solve(setup, mode, sides, unknowns, shares);
  store_parts(x, unknowns);

  std::vector<Report> reports;
  for (std::size_t j = 0; j < b_norms.size(); ++j) {
    const double tolerance =
        std::max(detail::rtol_for(setup.options(), type) * b_norms[j], of_columns[j] * setup.options().atol);
    reports.push_back(joined_report(of_parts[2 * j], of_parts[2 * j + 1], b_norms[j], tolerance));
  }
  return reports;
}

}  // namespace

Solver::Solver(const Operator& matrix, const std::optional<Operator>& preconditioner, const Options& options,
               Rows rows)
    : setup_(set_up(Access::inner(matrix), options, preconditioner ? Access::inner(*preconditioner) : nullptr,
                    rows == Rows::as_given ? detail::Rows::as_given : detail::Rows::examined)) {}

Solver Solver::updated(const Operator& matrix, Reuse reuse) const {
  return together(setup_->given_split(),
                  [&] { return Solver(detail::updated(*setup_, Access::inner(matrix), reuse)); });
}

Method Solver::method() const { return setup_->next_plan().method; }
Precond Solver::precond() const { return setup_->next_plan().precond; }
Operator Solver::preconditioner() const { return as_handle(preconditioner_of(*setup_)); }
Operator Solver::inverse() const { return as_handle(inverse_of(setup_, detail::OnFailure::warn)); }

std::vector<Report> Solver::solve(const Array& given, const Array& result, const std::optional<Array>& guess,
                                  Mode mode, std::optional<int> first_derivative) const {
  return together(setup_->given_split(), [&] {
    return solve_staged(given, result, guess, mode, first_derivative.value_or(given.columns()));
  });
}

std::vector<Report> Solver::solve_staged(const Array& given, const Array& result,
                                         const std::optional<Array>& guess, Mode mode,
                                         int first_derivative) const {
  const detail::LinearOperator& matrix = *setup_->given();
  const Array b = staged(matrix.queue(), given, Use::read);
  const Array x = staged(matrix.queue(), result, Use::write);
  if (guess) {
    x.copy_from(*guess);
  } else {
    evaluate(block_in(x).values, 0);
  }

  const std::vector<double> shares =
      shares_for_derivatives(*setup_, spread(*setup_, block_in(b)), first_derivative);
  std::vector<Report> reports;
  if (b.type() != matrix.type()) {
    reports = solve_parts(*setup_, mode, b, x, shares);
  } else if (b.columns() == 1 && shares[0] == 1) {
    detail::Array unknown = with_split(vector_in(x), setup_->given_split());
    reports = {checked_solve(*setup_, mode, with_split(vector_in(b), unknown.split), unknown, true)};
  } else {
    reports =
        checked_solve(*setup_, mode, spread(*setup_, block_in(b)), spread(*setup_, block_in(x)), shares);
  }
  result.copy_from(x);
  return reports;
}

Formula iterate_in(const Progress& progress) {
  return Access::make<Formula>(detail::DualTerm(static_cast<const detail::ProgressWithIterate&>(progress).x));
}

}  // namespace spargo::api
