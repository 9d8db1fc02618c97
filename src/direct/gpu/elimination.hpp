#pragma once

// The numeric factorisation on a device.

#include "direct/factor_task.hpp"
#include "direct/gpu/analysis.hpp"
#include "direct/gpu/modules.hpp"
#include "direct/host_matrix.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

/// For values whose type is known only at run time.
using ValueBuffer = Buffer<std::byte>;

inline ValueBuffer value_buffer(const QueuePtr& queue, Type type, offset_t count) {
  return {queue, static_cast<offset_t>(bytes_for(count, size_of(type)))};
}

/// What is factored is diag(row) A diag(column).
struct DeviceScales {
  Buffer<double> row, column;

  const Buffer<double>& of(int side) const { return side == lower_side ? row : column; }

  Scales to_host() const {
    const std::vector<double> of_rows = row.to_host(), of_columns = column.to_host();
    return {{of_rows.begin(), of_rows.end()}, {of_columns.begin(), of_columns.end()}};
  }
};

/// L D U of a scaled and permuted matrix, as front.kernel lays it out.
struct DevicePanels {
  std::shared_ptr<const DeviceAnalysis> analysis;
  Type type;
  Factor kind;
  bool is_hermitian;
  DeviceScales scales;

  ValueBuffer lower = {}, upper = {};  ///< With symmetric factors they are the same.
  Array d = {};
  /// For each pivot, the position that the analysis gave to its row, which is in the same block.
  Buffer<index_t> pivot_row = {};
  Buffer<std::uint8_t> pivot_kind = {};
  std::vector<int> found = {};   ///< The `findings` of front.kernel.
  bool has_sent_values = false;  ///< To the host, for a matching.

  const QueuePtr& queue() const { return scales.row.queue(); }
  DirectModules modules() const { return {queue()->context(), type}; }
  bool is_spoilt() const {
    return found[dialect::has_perturbed_pivots] != 0 || found[dialect::has_grown] != 0;
  }
  int sides() const { return analysis->symbolic.sides; }
  const ValueBuffer& panels(int side) const { return side == lower_side ? lower : upper; }
};

/// Fills in the second half of `factors`, from a matrix in double precision.
void eliminate_fronts(DevicePanels& factors, const Matrix& matrix, const ZeroLevel& zero_level,
                      const std::function<void(double share)>& progress);
/// What that takes on the device, with what it gives back at its end.
double bytes_to_eliminate(const Symbolic& tree, const DeviceSchedule& schedule, offset_t entries, Type type);

/// The dense updates of some jobs, by a range of their fronts' pivots. `upper` is the workspace with one
/// side.
struct DenseUpdates {
  const QueuePtr& queue;
  Type type;
  int sides;
  const Buffer<FrontJob>& jobs;
  const Buffer<DeviceFront>& fronts;
  const ValueBuffer &lower, &upper, &workspace;
  offset_t side_step;
  DirectModules modules = {queue->context(), type};
  const Kernel& kernel = module_for(modules.context, modules.update()).kernel("update_tiles");

  void run(JobRun run, int first_pivot, int end_pivot) const;
};

}  // namespace spargo::detail
