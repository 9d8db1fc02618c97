#pragma once

#include <spargo/options.hpp>

#include "precond/work.hpp"

namespace spargo::detail {

/// Predicts the seconds that the parts of a solve take, from a matrix's counts and a table of rates for the
/// device's family. It never reads a clock or counts threads, so the same calls make the same choices.
class CostModel {
 public:
  explicit CostModel(const SparseOperator& matrix);

  /// What one use is expected to take, before the preconditioner has been built.
  Work expected_work(Precond precond) const;
  double iteration(Method method, Work of_preconditioner) const;
  /// Whether a panel's iteration takes less than those of its columns, one at a time.
  bool panel_pays(Method method, Work of_preconditioner, int columns) const;
  /// What a column costs in a wide panel that pays, over what it costs alone.
  double share_in_panel() const;
  double set_up(Precond precond) const;
  /// For new values on a pattern that has been analysed.
  double refresh(Precond precond) const { return 0.6 * set_up(precond); }

  // The direct solver, by the real multiplications that its factors take.

  double analysis() const;
  double factoring(double multiplications) const;
  /// One pair of triangular solves.
  Work substitution(double multiplications) const;
  double refined_solve(double multiplications) const;
  double bytes_of_factors(double multiplications) const;

 private:
  struct Rates;

  double seconds(Work work) const;
  double entries_of_factors(double multiplications) const;

  const Rates* rates_;
  Type type_;
  double rows_, entries_;
  double ranks_ = 1;  ///< That share the iterations, by their rows. One of them factors.
  Work product_;
  bool is_host_;
  bool keeps_numbering_;
};

}  // namespace spargo::detail
