#pragma once

#include "device/memory.hpp"
#include "direct/gpu/schedule.hpp"
#include "direct/gpu/weak_rows.hpp"

namespace spargo::detail {

/// All that a device needs to factor one pattern and to solve with its factors.
struct DeviceAnalysis {
  /// The symbolic analysis has its maps, and the schedule its jobs.
  DeviceAnalysis(const QueuePtr& queue, Symbolic symbolic, DeviceSchedule schedule);

  /// What it takes on the device, for a tree with no maps yet and a matrix of that many entries.
  static double predicted_bytes(const Symbolic& tree, const DeviceSchedule& schedule, offset_t entries);

  index_t rows() const { return symbolic.rows(); }
  offset_t slots() const { return symbolic.rest.start.back(); }

  // These two keep only what the host still reads.
  Symbolic symbolic;
  DeviceSchedule schedule;
  std::vector<index_t> wanted_order;  ///< The caller's own, or empty.
  bool has_matched_columns = false;   ///< Also where the matching kept the diagonal, and only gave scales.
  Postponement postponement = Postponement::none;

  Buffer<DeviceFront> fronts;
  Buffer<FrontJob> jobs;
  Buffer<index_t> rest_position, place_in_parent;
  /// For each row of each front, the rows of its children that add to it.
  Buffer<index_t> source_start;
  Buffer<dialect::RowSource> sources;
  /// The assembly maps of both sides, end to end.
  Buffer<offset_t> entry_start, entry_source;
  Buffer<index_t> entry_place;
  /// For each side, the row or column of A at each position, and the reverse.
  std::array<Buffer<index_t>, 2> index_at, position_of;
};

}  // namespace spargo::detail
