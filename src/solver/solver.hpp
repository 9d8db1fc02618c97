#pragma once

// Solver's calls for any value type, with the checks of their arguments.

#include "solver/driver.hpp"

namespace spargo::detail {

/// What copies of a Solver share: the current set-up.
class SolverState {
 public:
  explicit SolverState(std::shared_ptr<const Setup> setup) : setup_(std::move(setup)) {}

  std::shared_ptr<const Setup> get() const {
    const UpdateLock lock(mutex_);
    return setup_;
  }

  void set(std::shared_ptr<const Setup> setup) {
    const UpdateLock lock(mutex_);
    setup_.swap(setup);
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<const Setup> setup_;
};

/// `custom` is the caller's preconditioner, or null.
std::shared_ptr<const Setup> set_up(const OperatorPtr& matrix, const Options& options,
                                    const OperatorPtr& custom, Rows rows = Rows::examined);
std::shared_ptr<const Setup> updated(const Setup& old, OperatorPtr next, Reuse reuse);

/// An empty x that is no view gets its length, and zeros.
Report checked_solve(const Setup& setup, Mode mode, Array b, Array& x, bool x_is_view);
std::vector<Report> checked_solve(const Setup& setup, Mode mode, const Block& b, const Block& x,
                                  std::span<const double> shares_of_atol = {});

/// Throws where it could not be built.
OperatorPtr preconditioner_of(const Setup& setup);

/// For before any column is solved, so that a refusal changes nothing.
void check_all_finite(const Block& given, std::string_view name);

}  // namespace spargo::detail
