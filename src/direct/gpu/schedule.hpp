#pragma once

// The order of a device's work on an assembly tree, and where everything lies. It needs only the tree's
// shape.

#include "direct/symbolic.hpp"
#include "kernels/dialect.hpp"

#include <utility>

namespace spargo::dialect {
#include "direct/gpu/front.kernel"
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::DeviceFront, dialect::FrontJob;

/// The jobs of one launch.
struct JobRun {
  offset_t first = 0, count = 0;
};

/// One block of pivots in each front of a batch that has so many.
struct EliminationStep {
  JobRun blocks, tiles_below;
  /// Of the pivots' columns that come next, by those from `first_pivot` up to the step's last.
  JobRun updates;
  int first_pivot = 0;
  double operations = 0;
};

/// Fronts that do not depend on each other.
struct Batch {
  JobRun assembly, contributions;
  std::vector<EliminationStep> steps;
  double operations_of_contributions = 0;
  JobRun forward, partial_sums, backward;
  /// How many of the first are of fronts with several jobs, which need all the steps.
  offset_t forward_in_steps = 0, backward_in_steps = 0;
};

struct DeviceSchedule {
  HostVector<DeviceFront> fronts;
  Lists<index_t> fronts_of_batch;
  HostVector<index_t> batch_of_front;
  /// For each side. With symmetric factors the workspace also holds L D.
  offset_t panel_entries = 0, workspace_entries = 0;
  offset_t partial_sums = 0;

  std::vector<Batch> batches;
  HostVector<FrontJob> jobs;
  JobRun all_forward, all_backward;  ///< Each job comes after those that it waits for.
};

/// A batch is a level of the tree, or of a group of subtrees whose factors have at most that many entries.
/// Smaller groups need less workspace. It has no jobs yet.
DeviceSchedule place_fronts(const Symbolic& symbolic, double most_entries_in_group);
/// An update's tile has that many blocks of rows.
void add_jobs(DeviceSchedule& schedule, int sides, int blocks_in_tile);

/// Memory for things that each live for some turns, by first fit.
class LifetimePacking {
 public:
  /// The first turns must not decrease from one call to the next.
  offset_t place(offset_t size, index_t first_turn, index_t last_turn);
  offset_t size() const { return size_; }

 private:
  struct Piece {
    offset_t start, end;
    index_t last_turn;
  };

  std::vector<Piece> living_;  ///< Ascending.
  offset_t size_ = 0;
};

}  // namespace spargo::detail
