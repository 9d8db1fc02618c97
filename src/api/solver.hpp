#pragma once

#include "api/operator.hpp"
#include "api/report.hpp"

namespace spargo::detail {
class Setup;
}

namespace spargo::api {

/// The set-up for one set of values, of any type. It never changes, so many threads may use it at once.
class Solver {
 public:
  /// With `as_given`, no boundary row is eliminated and only ‖b − Ax‖ is tested, as in SciPy's methods.
  enum class Rows { examined, as_given };

  Solver(const Operator& matrix, const std::optional<Operator>& preconditioner, const Options& options,
         Rows rows);
  Solver updated(const Operator& matrix, Reuse reuse) const;

  /// What a solve will start with.
  Method method() const;
  Precond precond() const;
  Operator preconditioner() const;
  Operator inverse() const;

  /// Gives a report for each column. The arrays may be on the host, and complex for a real matrix. With no
  /// guess it starts from zero. The columns from `first_derivative` on are solved to rtol, whatever atol is.
  std::vector<Report> solve(const Array& b, const Array& x, const std::optional<Array>& guess, Mode mode,
                            std::optional<int> first_derivative = std::nullopt) const;

 private:
  explicit Solver(std::shared_ptr<const detail::Setup> setup) : setup_(std::move(setup)) {}
  std::vector<Report> solve_staged(const Array& b, const Array& x, const std::optional<Array>& guess,
                                   Mode mode, int first_derivative) const;

  std::shared_ptr<const detail::Setup> setup_;
};

/// The current x, from what Options::monitor was given. It is valid during that call.
Formula iterate_in(const Progress& progress);

}  // namespace spargo::api
