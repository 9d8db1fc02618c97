#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// Where a column keeps what it gives a method and gets from it, in the caller's numbering.
struct MethodVectors {
  Array residual, correction;
};

/// A column's request for one run.
struct MethodRun : ColumnRun {
  MethodVectors vectors;
  Array row_weights = {};  ///< It may have no memory.
};

/// Runs one plan's method for some columns, in panels.
class MethodRunner {
 public:
  /// For a plan that has its preconditioner.
  MethodRunner(const Setup& setup, std::size_t plan, Mode mode, const QueuePtr& queue, offset_t columns);

  MethodVectors vectors_of(offset_t column) const;
  /// Each gets its result and its correction, and may lose its residual.
  void run(std::vector<MethodRun*> runs);
  /// During the run of a single column.
  Term correction_so_far() const;

 private:
  void run_panel(std::span<MethodRun* const> runs);

  const Setup& setup_;
  std::size_t plan_;
  Mode mode_;
  QueuePtr queue_;
  RenumberingPtr numbering_;
  int widest_;
  /// A single column holds its workspace throughout, and uses its vectors where the numbering allows.
  Workspace held_;
  Block residuals_, corrections_;
  const KrylovMethod* running_ = nullptr;
};

}  // namespace spargo::detail
