// The list of what each work-group of each launch does.

#include "direct/gpu/schedule.hpp"

namespace spargo::detail {
namespace {

class JobWriter {
 public:
  JobWriter(DeviceSchedule& schedule, int sides, int blocks_in_tile)
      : schedule_(schedule), sides_(sides), blocks_in_tile_(blocks_in_tile) {}

  void write_all() {
    const index_t batches = schedule_.fronts_of_batch.size();
    schedule_.batches.resize(batches);
    for (index_t batch = 0; batch < batches; ++batch) write_factoring(batch);
    schedule_.all_forward = run_of([&] {
      for (index_t batch = 0; batch < batches; ++batch) write_forward(batch);
    });
    schedule_.all_backward = run_of([&] {
      for (index_t batch = batches - 1; batch >= 0; --batch) write_backward(batch);
    });
  }

 private:
  void add(index_t front, int row, int column) {
    schedule_.jobs.push_back({front, static_cast<dialect::u16>(row), static_cast<dialect::u16>(column)});
  }

  template <class Write>
  JobRun run_of(const Write& write) {
    const offset_t first = std::ssize(schedule_.jobs);
    write();
    return {first, std::ssize(schedule_.jobs) - first};
  }

  /// Calls write(number, front) for the fronts of the batch that have more blocks of pivots than `step`.
  template <class Write>
  JobRun for_fronts(index_t batch, int step, const Write& write) {
    return run_of([&] {
      for (const index_t f : schedule_.fronts_of_batch[batch]) {
        if (pivot_blocks(schedule_.fronts[f]) <= step) return;
        write(f, schedule_.fronts[f]);
      }
    });
  }

  int steps_of(index_t batch) const {
    return pivot_blocks(schedule_.fronts[schedule_.fronts_of_batch[batch][0]]);
  }

  /// The tiles from the diagonal down. They go in strips, so that those that run together share their
  /// operands.
  void add_triangle(index_t front, int first_column, int end_column, int end_row, int blocks_in_tile) {
    constexpr int strip = 16;
    for (int left = first_column; left < end_column; left += strip)
      for (int row = left; row < end_row; ++row)
        for (int column = left; column < std::min({left + strip, end_column, row + 1}); ++column)
          if (((row - column) & (blocks_in_tile - 1)) == 0) add(front, row, column);
  }

  void write_factoring(index_t number) {
    Batch& batch = schedule_.batches[number];
    batch.assembly = for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
      add_triangle(f, 0, all_blocks(front), all_blocks(front), 1);
    });
    for (int step = 0; step < steps_of(number); ++step) batch.steps.push_back(write_step(number, step));
    batch.contributions = for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
      add_triangle(f, pivot_blocks(front), all_blocks(front), all_blocks(front), blocks_in_tile_);
      batch.operations_of_contributions += 1.0 * sides_ * front.pivots * front.rest * front.rest;
    });
  }

  /// The order is that of the recursive algorithm: where a power of two of blocks has just been finished,
  /// they update as many. So most of the work is in deep products.
  EliminationStep write_step(index_t batch, int number) {
    const int next = number + 1, width = next & -next;
    EliminationStep step{
        .blocks = {}, .tiles_below = {}, .updates = {}, .first_pivot = BLOCK * (next - width)};
    step.blocks = for_fronts(batch, number, [&](index_t f, const DeviceFront&) { add(f, number, number); });
    step.tiles_below = for_fronts(batch, number, [&](index_t f, const DeviceFront& front) {
      for (int row = next; row < all_blocks(front); ++row) add(f, row, number);
    });
    step.updates = for_fronts(batch, next, [&](index_t f, const DeviceFront& front) {
      const int end = std::min(next + width, pivot_blocks(front));
      add_triangle(f, next, end, dialect::blocks_for(panel_lead(front)), blocks_in_tile_);
      const double columns = BLOCK * (end - next), rows = panel_lead(front) - BLOCK * next - columns / 2;
      step.operations += 2.0 * sides_ * BLOCK * width * columns * rows;
    });
    return step;
  }

  static bool is_one_job(const DeviceFront& front) {
    return pivot_blocks(front) == 1 && all_blocks(front) <= 3;
  }

  // The fronts' blocks take turns, so that all of them move on while they wait for their own earlier ones.
  void write_forward(index_t number) {
    Batch& batch = schedule_.batches[number];
    batch.forward = run_of([&] {
      batch.forward_in_steps = run_of([&] {
                                 for (int step = 0; step < steps_of(number); ++step)
                                   for_fronts(number, step, [&](index_t f, const DeviceFront& front) {
                                     if (!is_one_job(front)) add(f, step, step + 1);
                                   });
                                 for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
                                   if (is_one_job(front)) return;
                                   for (int row = pivot_blocks(front); row < all_blocks(front); ++row)
                                     add(f, row, row + 1);
                                 });
                               }).count;
      for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
        if (is_one_job(front)) add(f, 0, all_blocks(front));
      });
    });
  }

  void write_backward(index_t number) {
    Batch& batch = schedule_.batches[number];
    batch.partial_sums = for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
      for (int column = pivot_blocks(front) - 1; column >= 0; --column)
        for (int share = 0; share < shares_of_rest(front); ++share) add(f, share + 1, column);
    });
    batch.backward = run_of([&] {
      batch.backward_in_steps =
          run_of([&] {
            for (int step = 0; step < steps_of(number); ++step)
              for_fronts(number, std::max(step, 1), [&](index_t f, const DeviceFront& front) {
                add(f, 0, pivot_blocks(front) - 1 - step);
              });
          }).count;
      for_fronts(number, 0, [&](index_t f, const DeviceFront& front) {
        if (pivot_blocks(front) == 1) add(f, 0, 0);
      });
    });
  }

  DeviceSchedule& schedule_;
  int sides_, blocks_in_tile_;
};

}  // namespace

void add_jobs(DeviceSchedule& schedule, int sides, int blocks_in_tile) {
  JobWriter(schedule, sides, blocks_in_tile).write_all();
}

}  // namespace spargo::detail
