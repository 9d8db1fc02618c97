#include "api/solver.hpp"

#include "api/conversions.hpp"
#include "solver/inverse.hpp"
#include "solver/iteration_log.hpp"
#include "solver/solver.hpp"

namespace spargo::api {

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
  if (b.type() == matrix.type() && b.columns() > 1) {
    reports = checked_solve(*setup_, mode, block_in(b), block_in(x));
  } else {
    for (int j = 0; j < b.columns(); ++j) {
      std::vector<detail::Array> in = parts_in(matrix.type(), b, j), out = parts_in(matrix.type(), x, j);
      std::vector<Report> parts;
      for (std::size_t part = 0; part < in.size(); ++part)
        parts.push_back(checked_solve(*setup_, mode, in[part], out[part], true));
      reports.push_back(summary_of(parts));
    }
  }
  result.copy_from(x);
  return reports;
}

Formula iterate_in(const Progress& progress) {
  return Access::make<Formula>(detail::DualTerm(static_cast<const detail::ProgressWithIterate&>(progress).x));
}

}  // namespace spargo::api
