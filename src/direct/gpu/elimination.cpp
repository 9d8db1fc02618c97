// Batch by batch: assemble the fronts, eliminate their pivots a block at a time, and update their
// contribution blocks. The host only queues launches, and learns what the pivots were at the end.

#include "direct/gpu/elimination.hpp"

#include "core/stopwatch.hpp"
#include "direct/factor_facts.hpp"

namespace spargo::detail {
namespace {

dialect::PivotLimits limits_for(Type type, const ZeroLevel& level) {
  const auto root_of_epsilon = static_cast<float>(std::sqrt(epsilon_of(type)));
  return {.zero = static_cast<float>(level.least),
          .zero_per_row = static_cast<float>(level.per_row),
          .zero_per_root = static_cast<float>(level.per_root),
          .raised = root_of_epsilon,
          .suspect = static_cast<float>(suspect_pivot),
          .growth = 0.1F / root_of_epsilon};
}

Array scaled_for_fronts(const Matrix& matrix, const DeviceScales& scales, Type type) {
  const Structure& structure = *matrix.structure();
  Array values = make_array(matrix.queue(), type, matrix.entries() + 1);
  const int threads = threads_on_row(structure);
  with_type(type, [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::LinkKernels<V>, scale_values), matrix.rows() * threads,
           structure.rows(), threads, structure.row_start(), structure.column(),
           Buffer<double>(matrix.values().memory, 0), scales.row, scales.column, values);
  });
  return values;
}

/// Keeps the host a little ahead of the device, so that it can tell how far that is, and can stop.
class ProgressPacer {
 public:
  ProgressPacer(Queue& queue, double operations, const std::function<void(double)>& progress)
      : queue_(queue), all_(operations), progress_(progress) {}

  void note_queued(double operations) {
    queued_ += operations + 1e7;
    if (!progress_ || queued_ - marked_ < std::clamp(all_ / 30, 2e10, 2e12)) return;
    if (marker_) marker_->wait();
    if (since_report_.seconds() >= 0.05) {
      since_report_ = {};
      progress_(std::min(marked_ / all_, 1.0));
    }
    marker_ = queue_.mark();
    marked_ = queued_;
  }

 private:
  Queue& queue_;
  double all_, queued_ = 0, marked_ = 0;
  const std::function<void(double)>& progress_;
  std::shared_ptr<Marker> marker_;
  Stopwatch since_report_;
};

class DeviceElimination {
 public:
  DeviceElimination(const DevicePanels& factors, const Array& values, const ZeroLevel& zero_level)
      : factors_(factors),
        analysis_(*factors.analysis),
        queue_(factors.queue()),
        values_(values.memory, 0),
        d_(factors.d.memory, 0),
        workspace_(
            value_buffer(queue_, factors.type, factors.sides() * analysis_.schedule.workspace_entries)),
        upper_(factors.sides() == 2 ? factors.upper : workspace_),
        found_(Buffer<int>::zeros(queue_, dialect::findings)),
        limits_(limits_for(factors.type, zero_level)) {}

  std::vector<int> run(const std::function<void(double)>& progress) {
    const DenseUpdates updates{queue_,         factors_.type,    factors_.sides(),
                               analysis_.jobs, analysis_.fronts, factors_.lower,
                               upper_,         workspace_,       analysis_.schedule.workspace_entries};
    ProgressPacer pacer(*queue_, analysis_.symbolic.operations, progress);
    for (const Batch& batch : analysis_.schedule.batches) {
      assemble(batch.assembly);
      int end_pivot = 0;
      for (const EliminationStep& step : batch.steps) {
        end_pivot += BLOCK;
        eliminate_blocks(step.blocks);
        finish_tiles(step.tiles_below);
        updates.run(step.updates, step.first_pivot, end_pivot);
        pacer.note_queued(step.operations);
      }
      updates.run(batch.contributions, 0, end_pivot);
      pacer.note_queued(batch.operations_of_contributions);
    }
    return found_.to_host();
  }

 private:
  const Kernel& kernel_in(const ModuleSource& source, const char* name) const {
    return module_for(queue_->context(), source).kernel(name);
  }

  void assemble(JobRun run) const {
    queue_->launch(
        assemble_, {factors_.sides() * run.count, tile_threads, true},
        arguments_for({"direct/gpu/assembly", "assemble_tiles"}, arg<"first_job">(run.first),
                      arg<"job_count">(run.count), arg<"jobs">(analysis_.jobs),
                      arg<"fronts">(analysis_.fronts), arg<"lower">(factors_.lower), arg<"upper">(upper_),
                      arg<"workspace">(workspace_), arg<"side_step">(analysis_.schedule.workspace_entries),
                      arg<"source_start">(analysis_.source_start), arg<"sources">(analysis_.sources),
                      arg<"rows">(analysis_.rows()), arg<"entry_start">(analysis_.entry_start),
                      arg<"entry_place">(analysis_.entry_place), arg<"entry_source">(analysis_.entry_source),
                      arg<"values">(values_), arg<"conjugates">(int{factors_.is_hermitian})));
  }

  void eliminate_blocks(JobRun run) const {
    queue_->launch(
        eliminate_, {run.count, tile_threads, true},
        arguments_for({"direct/gpu/sweep", "SWEEP_PARAMETERS"}, arg<"first_job">(run.first),
                      arg<"jobs">(analysis_.jobs), arg<"fronts">(analysis_.fronts),
                      arg<"lower">(factors_.lower), arg<"upper">(upper_), arg<"rows">(analysis_.rows()),
                      arg<"d">(d_), arg<"pivot_row">(factors_.pivot_row),
                      arg<"pivot_kind">(factors_.pivot_kind), arg<"found">(found_),
                      arg<"is_hermitian">(int{factors_.is_hermitian}), arg<"limits">(limits_)));
  }

  void finish_tiles(JobRun run) const {
    if (run.count == 0) return;
    // Cholesky is stable however large the entries of L are.
    const float most_growth =
        factors_.kind == Factor::cholesky ? std::numeric_limits<float>::max() : limits_.growth;
    queue_->launch(
        finish_, {factors_.sides() * run.count, tile_threads, true},
        arguments_for(
            {"direct/gpu/panel", "finish_tiles"}, arg<"first_job">(run.first), arg<"job_count">(run.count),
            arg<"jobs">(analysis_.jobs), arg<"fronts">(analysis_.fronts), arg<"lower">(factors_.lower),
            arg<"upper">(upper_), arg<"is_symmetric">(int{factors_.sides() == 1}),
            arg<"is_hermitian">(int{factors_.is_hermitian}), arg<"rows">(analysis_.rows()), arg<"d">(d_),
            arg<"pivot_kind">(factors_.pivot_kind), arg<"most_growth">(most_growth), arg<"found">(found_)));
  }

  const DevicePanels& factors_;
  const DeviceAnalysis& analysis_;
  const QueuePtr& queue_;
  ValueBuffer values_, d_, workspace_, upper_;
  Buffer<int> found_;
  dialect::PivotLimits limits_;
  const Kernel& assemble_ = kernel_in(factors_.modules().assembly(), "assemble_tiles");
  const Kernel& eliminate_ = kernel_in(factors_.modules().block(factors_.kind), "eliminate_block");
  const Kernel& finish_ = kernel_in(factors_.modules().panel(), "finish_tiles");
};

}  // namespace

void DenseUpdates::run(JobRun run, int first_pivot, int end_pivot) const {
  if (run.count == 0) return;
  queue->launch(kernel, {sides * run.count, modules.update_threads(), true},
                arguments_for({"direct/gpu/update_shape", "UPDATE_PARAMETERS"}, arg<"first_job">(run.first),
                              arg<"job_count">(run.count), arg<"jobs">(jobs), arg<"fronts">(fronts),
                              arg<"lower">(lower), arg<"upper">(upper), arg<"workspace">(workspace),
                              arg<"side_step">(side_step), arg<"first_pivot">(first_pivot),
                              arg<"end_pivot">(end_pivot)));
}

void eliminate_fronts(DevicePanels& factors, const Matrix& matrix, const ZeroLevel& zero_level,
                      const std::function<void(double share)>& progress) {
  const QueuePtr& queue = factors.queue();
  const offset_t entries = factors.analysis->schedule.panel_entries, rows = matrix.rows();
  factors.lower = value_buffer(queue, factors.type, entries);
  factors.upper = factors.sides() == 2 ? value_buffer(queue, factors.type, entries) : factors.lower;
  factors.d = make_array(queue, factors.type, (factors.sides() == 2 ? 1 : int{dialect::d_arrays}) * rows);
  factors.pivot_row = {queue, rows};
  factors.pivot_kind = {queue, rows};
  const Array values = scaled_for_fronts(matrix, factors.scales, factors.type);
  factors.found = DeviceElimination(factors, values, zero_level).run(progress);
}

double bytes_to_eliminate(const Symbolic& tree, const DeviceSchedule& schedule, offset_t entries, Type type) {
  const offset_t values = tree.sides * (schedule.panel_entries + schedule.workspace_entries) + entries +
                          offset_t{dialect::d_arrays} * tree.rows();
  return static_cast<double>(values) * static_cast<double>(size_of(type)) + 5.0 * tree.rows();
}

}  // namespace spargo::detail
