#include "api/solver.hpp"

#include "api/conversions.hpp"
#include "solver/inverse.hpp"
#include "solver/iteration_log.hpp"
#include "solver/solver.hpp"

namespace spargo::api {
namespace {

/// For a real matrix and complex columns, whose real and imaginary parts are then columns of their own.
std::vector<Report> solve_parts(const detail::Setup& setup, Mode mode, const Array& b, const Array& x) {
  const detail::LinearOperator& matrix = *setup.matrix().given();
  check_all_finite(block_in(b), "b");
  check_all_finite(block_in(x), "the first guess");
  const auto parts_as_block = [&](const Array& array) {
    const detail::Block parts = make_block(matrix.queue(), matrix.type(), vector_in(array).size,
                                           2 * offset_t{array.columns()}, Order::column_major);
    for (offset_t k = 0; k < parts.cols; ++k)
      evaluate(column_of(parts, k), parts_in(matrix.type(), array, static_cast<int>(k / 2))[k % 2]);
    return parts;
  };
  const detail::Block unknowns = parts_as_block(x);
  const std::vector<Report> of_parts = checked_solve(setup, mode, parts_as_block(b), unknowns);
  std::vector<Report> reports;
  for (offset_t k = 0; k < unknowns.cols; ++k) {
    evaluate(parts_in(matrix.type(), x, static_cast<int>(k / 2))[k % 2], column_of(unknowns, k));
    if (k % 2 == 1) reports.push_back(summary_of({of_parts[k - 1], of_parts[k]}));
  }
  return reports;
}

}  // namespace

Solver::Solver(const Operator& matrix, const std::optional<Operator>& preconditioner, const Options& options,
               Rows rows)
    : setup_(set_up(Access::inner(matrix), options, preconditioner ? Access::inner(*preconditioner) : nullptr,
                    rows == Rows::as_given ? detail::Rows::as_given : detail::Rows::examined)) {}

Solver Solver::updated(const Operator& matrix, Reuse reuse) const {
  return Solver(detail::updated(*setup_, Access::inner(matrix), reuse));
}

Method Solver::method() const { return setup_->next_plan().method; }
Precond Solver::precond() const { return setup_->next_plan().precond; }
Operator Solver::preconditioner() const { return as_handle(preconditioner_of(*setup_)); }
Operator Solver::inverse() const { return as_handle(inverse_of(setup_, detail::OnFailure::warn)); }

std::vector<Report> Solver::solve(const Array& given, const Array& result, const std::optional<Array>& guess,
                                  Mode mode) const {
  const detail::LinearOperator& matrix = *setup_->matrix().given();
  const Array b = staged(matrix.queue(), given, Use::read);
  const Array x = staged(matrix.queue(), result, Use::write);
  if (guess) {
    x.copy_from(*guess);
  } else {
    evaluate(block_in(x).values, 0);
  }

  std::vector<Report> reports;
  if (b.type() != matrix.type()) {
    reports = solve_parts(*setup_, mode, b, x);
  } else if (b.columns() == 1) {
    detail::Array unknown = vector_in(x);
    reports = {checked_solve(*setup_, mode, vector_in(b), unknown, true)};
  } else {
    reports = checked_solve(*setup_, mode, block_in(b), block_in(x));
  }
  result.copy_from(x);
  return reports;
}

Formula iterate_in(const Progress& progress) {
  return Access::make<Formula>(detail::DualTerm(static_cast<const detail::ProgressWithIterate&>(progress).x));
}

}  // namespace spargo::api
