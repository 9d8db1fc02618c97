// The selected inverse takes the factorisation's jobs in reverse.

#include "direct/gpu/device_inverse.hpp"

#include "direct/wide_columns.hpp"

namespace spargo::detail {
namespace {

struct Squares {
  HostVector<offset_t> start;  ///< Of each front's.
  offset_t entries;
};

/// A front's square lives until its last child has taken its part. Turns count down the batches.
Squares place_squares(const DeviceSchedule& schedule) {
  const index_t batches = schedule.fronts_of_batch.size();
  HostVector<index_t> last_turn(batches);
  for (index_t batch = 0; batch < batches; ++batch) last_turn[batch] = -batch;
  for (index_t f = 0; f < std::ssize(schedule.fronts); ++f) {
    if (schedule.fronts[f].parent < 0) continue;
    index_t& of_parent = last_turn[schedule.batch_of_front[schedule.fronts[f].parent]];
    of_parent = std::max(of_parent, -schedule.batch_of_front[f]);
  }
  HostVector<offset_t> start(schedule.fronts.size());
  LifetimePacking packing;
  for (index_t batch = batches - 1; batch >= 0; --batch) {
    offset_t size = 0;
    for (const index_t f : schedule.fronts_of_batch[batch]) {
      const offset_t lead = panel_lead(schedule.fronts[f]);
      start[f] = std::exchange(size, size + lead * lead);
    }
    const offset_t first = packing.place(size, -batch, last_turn[batch]);
    for (const index_t f : schedule.fronts_of_batch[batch]) start[f] += first;
  }
  return {std::move(start), packing.size()};
}

}  // namespace

Array selected_inverse_of(const DevicePanels& factors, const Structure& pattern) {
  const QueuePtr& queue = factors.queue();
  const DeviceAnalysis& analysis = *factors.analysis;
  Module& kernels = module_for(queue->context(), factors.modules().selected_inverse());
  const Squares places = place_squares(analysis.schedule);
  const auto square_start = Buffer<offset_t>::from_host(queue, places.start);
  const ValueBuffer squares = value_buffer(queue, factors.type, places.entries);
  Array result = make_array(queue, double_of(factors.type), pattern.entries());

  const auto run = [&](const char* name, JobRun jobs, int groups_for_job, const Arguments& more) {
    Arguments arguments = arguments_for(
        {"direct/gpu/selected_inverse", "INVERSE_PARAMETERS"}, arg<"first_job">(jobs.first),
        arg<"job_count">(jobs.count), arg<"jobs">(analysis.jobs), arg<"fronts">(analysis.fronts),
        arg<"lower">(factors.lower), arg<"upper">(factors.upper),
        arg<"is_symmetric">(int{factors.sides() == 1}), arg<"is_hermitian">(int{factors.is_hermitian}),
        arg<"square_start">(square_start), arg<"squares">(squares));
    arguments.append(more);
    if (jobs.count > 0)
      queue->launch(kernels.kernel(name), {groups_for_job * jobs.count, tile_threads}, arguments);
  };
  const auto to_pick = [&](int side, const Structure& lines, const Buffer<offset_t>& source) {
    return arguments_of(analysis.rest_position, analysis.index_at[side], analysis.position_of[1 - side],
                        factors.scales.of(side), factors.scales.of(1 - side), lines.row_start(),
                        lines.column(), source, ValueBuffer(result.memory, 0));
  };
  const Arguments of_rows = to_pick(lower_side, pattern, {});
  const Arguments of_columns =
      to_pick(upper_side, *pattern.transposed().structure, pattern.transposed().source);
  const Arguments of_d = arguments_of(analysis.rows(), ValueBuffer(factors.d.memory, 0), factors.pivot_kind);

  for (auto batch = analysis.schedule.batches.rbegin(); batch != analysis.schedule.batches.rend(); ++batch) {
    run("inherit_tiles", batch->assembly, 2, arguments_of(analysis.place_in_parent));
    for (auto step = batch->steps.rbegin(); step != batch->steps.rend(); ++step) {
      run("invert_tiles", step->tiles_below, factors.sides(), {});
      run("invert_blocks", step->blocks, 1, of_d);
      run("pick_entries", step->blocks, 1, of_rows);
      run("pick_entries", step->blocks, 1, of_columns);
    }
  }
  return result;
}

}  // namespace spargo::detail
