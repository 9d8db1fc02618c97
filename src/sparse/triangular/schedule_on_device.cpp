// The rows by level set, in slices of one warp each. Where groups may wait for each other the solve is
// sync-free, and one launch. Elsewhere each level has a launch, but one group takes a stretch of thin levels.

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/sort.hpp"
#include "sparse/triangular/schedule.hpp"

namespace spargo::dialect {
#include "sparse/triangular/level_slice.kernel"

template <class V>
struct LevelSliceKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/triangular/level_slice sparse/triangular/level_slices", V);
#include "kernels/search.kernel"

#include "sparse/triangular/level_slices.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::level_slice_t, dialect::LevelSliceKernels;

constexpr int warp = 32;
constexpr offset_t columns_in_launch = 8;

constexpr std::string_view solve_files =
    "sparse/triangular/level_slice sparse/triangular/solve sparse/triangular/solve_sync_free";

/// A solve is done with it when it ends, so all triangles share it.
constexpr ScratchSlot while_solving;

void* handle(const Array& array) { return array.memory ? array.memory->handle() : nullptr; }

/// A launch has one flag for all its columns, so it takes none from a panel.
StopFlag stop_of(const Program& program, Type type) {
  return stop_flag(program.queue(), program.stop().columns == 1 ? program.stop() : Array{}, type);
}

/// The levels of one launch.
struct Stretch {
  int level, end;
  offset_t slices;  ///< Of its one level; 0 for thin ones.
};

class DeviceSchedule final : public Schedule {
 public:
  DeviceSchedule(const Dependencies& dependencies, const Levels& levels)
      : of_(dependencies), levels_(levels.count), order_(queue(), of_.rows) {
    using Kernels = LevelSliceKernels<float>;
    if (levels_ >= largest_index / TEAM_SIZES)
      fail("the triangle is a chain of {} levels, and a GPU takes fewer than {}; use the CPU", levels_,
           largest_index / TEAM_SIZES);
    if (can().tuning.group_size < warp)
      fail("a triangular solve needs work-groups of {} threads, which {} does not have", warp,
           context().info().name);
    const index_t rows = of_.rows, keys = levels_ * TEAM_SIZES;
    const Buffer<index_t> key(queue(), rows), sorted_key(queue(), rows), place_of(queue(), rows);
    launch(queue(), SPARGO_KERNEL(Kernels, key_rows), rows, rows, levels.of_row, of_.length, key);
    launch(queue(), SPARGO_KERNEL(Kernels, place_rows), rows, rows, sorted_order({key, keys}), key, order_,
           place_of, sorted_key);
    const Buffer<offset_t> first_place = offsets_of_rows(sorted_key, keys);
    first_slice_ = {queue(), keys + 1};
    launch(queue(), SPARGO_KERNEL(Kernels, count_slices), keys + 1, keys, first_place, first_slice_);
    exclusive_scan(first_slice_);

    // A launch for each level is faster where each fills the device many times over.
    is_sync_free_ = can().groups_may_wait && levels_ > rows / (1 << 18);
    const offset_t count = is_sync_free_ ? first_slice_.read(keys) : find_stretches();
    slices_ = {queue(), count};
    gates_ = {queue(), count};
    const Buffer<offset_t> start(queue(), count + 1);
    launch(queue(), SPARGO_KERNEL(Kernels, describe_slices), count, arg<"count">(count), arg<"keys">(keys),
           arg<"first_slice">(first_slice_), arg<"first_place">(first_place), arg<"order">(order_),
           arg<"length">(of_.length), arg<"slices">(slices_), arg<"entries">(start), arg<"gates">(gates_));
    if (levels_ <= 1) return;  // There are no entries.
    exclusive_scan(start);
    launch(queue(), SPARGO_KERNEL(Kernels, place_slices), count, count, start, slices_);
    from_ = {queue(), start.read(count)};
    fill<float>(place_of, {}, {}, from_, {}, {});
  }

  int levels() const override { return levels_; }

  PackedTriangle pack(const Array& values, const Array& diagonal) const override {
    const Type type = values.type;
    const Array none{nullptr, type};
    PackedTriangle triangle{make_array(queue(), type, from_.size()),
                            diagonal.memory ? make_array(queue(), type, of_.rows) : none,
                            &module_for(context(), solve_files, type)};
    with_type(type, [&]<class V>() {
      fill<V>({}, buffer_of<V>(values), buffer_of<V>(diagonal.memory ? diagonal : none), {},
              buffer_of<V>(triangle.values), buffer_of<V>(triangle.diagonal));
    });
    if (!is_sync_free_) return triangle;
    triangle.solved = make_array(queue(), type, offset_t{2} * of_.rows);
    triangle.ticket = make_array(queue(), Type::u64, 1);
    unsetting(triangle, Program(queue()), triangle.solved, triangle.ticket)(*queue());
    return triangle;
  }

  Step bind(Program& program, const PackedTriangle& triangle, const Block& b, const Block& x) const override {
    // Launches on one queue never overlap, so there they can share the triangle's own workspace.
    const bool alternates = is_sync_free_ && x.cols == 1 && program.queue() == queue();
    const offset_t most = std::min(columns_in_launch, x.cols);
    const Array& solved =
        alternates ? triangle.solved : program.temporary(while_solving, x.values.type, of_.rows * most, 1);
    const StopFlag stop = stop_of(program, solved.type);
    std::vector<Step> steps;
    for (offset_t first = 0; first < x.cols; first += most) {
      const int columns = static_cast<int>(std::min(most, x.cols - first));
      Arguments arguments =
          arguments_for({solve_files, "SOLVE_PARAMETERS"}, arg<"rows">(of_.rows), arg<"columns">(columns),
                        arg<"slices">(slices_), arg<"order">(order_), arg<"from">(from_),
                        arg<"value">(handle(triangle.values)), arg<"diagonal">(handle(triangle.diagonal)),
                        arg<"b">(handle(b.values)), arg<"b_at">(b.values.offset + first * column_step(b)),
                        arg<"b_step">(row_step(b)), arg<"b_pitch">(column_step(b)),
                        arg<"x">(handle(x.values)), arg<"x_at">(x.values.offset + first * column_step(x)),
                        arg<"x_step">(row_step(x)), arg<"x_pitch">(column_step(x)),
                        arg<"solved">(handle(solved)), arg<"stop">(stop.memory), arg<"stop_at">(stop.offset));
      if (!is_sync_free_) {
        steps.push_back(by_levels(triangle.kernels->kernel("solve_levels"), columns, arguments, true));
        continue;
      }
      const Array& ticket = alternates ? triangle.ticket : program.temporary(while_solving, Type::u64, 1, 1);
      if (!alternates) steps.push_back(unsetting(triangle, program, solved, ticket));
      arguments.append(arguments_for({solve_files, "solve_sync_free"}, arg<"count">(slices_.size()),
                                     arg<"entries">(from_.size()), arg<"gates">(gates_),
                                     arg<"ticket">(handle(ticket)), arg<"alternates">(int{alternates})));
      steps.push_back(bind_early(triangle.kernels->kernel("solve_sync_free"), sync_free_groups(columns, 32),
                                 can().tuning.group_size, std::move(arguments)));
    }
    return steps.size() == 1 ? std::move(steps[0]) : in_turn(std::move(steps));
  }

  void run(const RowTask& task) const override {
    Module& kernels = module_for(
        context(),
        fmt::format("sparse/triangular/level_slice sparse/triangular/await {} sparse/triangular/tasks",
                    task.files),
        task.data.type);
    Arguments arguments =
        arguments_for({"sparse/triangular/tasks", "TASK_PARAMETERS"}, arg<"slices">(slices_),
                      arg<"order">(order_), arg<"row_start">(of_.row_start), arg<"column">(of_.column),
                      arg<"length">(of_.length), arg<"data">(handle(task.data)));
    if (!is_sync_free_) return by_levels(kernels.kernel("run_levels"), 1, arguments, false)(*queue());
    const auto done = Buffer<int>::zeros(queue(), offset_t{of_.rows} + 1);
    arguments.append(arguments_of(slices_.size(), of_.rows, done));
    queue()->launch(kernels.kernel("run_sync_free"), sync_free_groups(1, 8), arguments);
  }

 private:
  const QueuePtr& queue() const { return of_.queue(); }
  Context& context() const { return queue()->context(); }
  const Capabilities& can() const { return context().capabilities(); }

  template <class V>
  void fill(const Buffer<index_t>& place_of, const Buffer<V>& values, const Buffer<V>& diagonal,
            const Buffer<index_t>& from, const Buffer<V>& packed, const Buffer<V>& pivots) const {
    const offset_t lanes = slices_.size() * warp;
    launch(queue(), SPARGO_KERNEL(LevelSliceKernels<V>, pack_slices), lanes, arg<"lanes">(lanes),
           arg<"upper">(of_.upper), arg<"slices">(slices_), arg<"order">(order_), arg<"first">(of_.first),
           arg<"length">(of_.length), arg<"column">(of_.column), arg<"place_of">(place_of),
           arg<"value">(values), arg<"diagonal">(diagonal), arg<"from">(from), arg<"packed">(packed),
           arg<"pivots">(pivots));
  }

  /// Gives the number of slices.
  offset_t find_stretches() {
    const std::vector<offset_t> first = first_slice_.to_host();
    const offset_t thin = 2 * can().tuning.group_size / warp;
    for (int level = 0; level < levels_; ++level) {
      const offset_t slices = first[(level + 1) * TEAM_SIZES] - first[level * TEAM_SIZES];
      if (slices <= thin && !stretches_.empty() && stretches_.back().slices == 0) {
        ++stretches_.back().end;
      } else {
        stretches_.push_back({level, level + 1, slices <= thin ? 0 : slices});
      }
    }
    return first.back();
  }

  Step by_levels(const Kernel& kernel, int columns, const Arguments& common, bool early) const {
    return [this, &kernel, columns, common, early](Queue& queue) {
      for (const Stretch& stretch : stretches_) {
        Arguments arguments = common;
        arguments.append(arguments_of(first_slice_, stretch.level, stretch.end));
        queue.launch(kernel,
                     {groups_for(context(), stretch.slices * columns * warp), can().tuning.group_size, early},
                     arguments);
      }
    };
  }

  /// Enough to start on that many levels at once.
  offset_t sync_free_groups(int columns, int levels) const {
    const offset_t all = groups_for(context(), slices_.size() * warp) * columns;
    return std::min(
        {all, 4 + all * levels / levels_, offset_t{can().compute_units} * can().tuning.groups_per_unit});
  }

  Step unsetting(const PackedTriangle& triangle, const Program& program, const Array& solved,
                 const Array& ticket) const {
    const StopFlag stop = stop_of(program, solved.type);
    Arguments arguments = arguments_of(solved.size, handle(solved), handle(ticket), stop.memory, stop.offset);
    return bind_early(triangle.kernels->kernel("unset_unknowns"), groups_for(context(), solved.size / 8),
                      can().tuning.group_size, std::move(arguments));
  }

  Dependencies of_;
  int levels_;
  Buffer<index_t> order_;  ///< The row at each place.
  Buffer<index_t> from_;   ///< The place that each entry reads.
  Buffer<index_t> gates_;
  Buffer<offset_t> first_slice_;  ///< Of each key.
  Buffer<level_slice_t> slices_;
  bool is_sync_free_ = false;
  std::vector<Stretch> stretches_;
};

}  // namespace

void look_ahead_to_triangles(Lookahead& ahead, Type type) {
  for (const std::string_view files :
       {"sparse/triangular/levels", "kernels/buckets", "kernels/scan kernels/sort"})
    ahead.add({files, Type::f32});
  for (const Type each : {Type::f32, type}) ahead.add({LevelSliceKernels<float>::file, each});
  ahead.add({solve_files, type});
}

std::shared_ptr<const Schedule> schedule_on_device(const Dependencies& dependencies, const Levels& levels) {
  return std::make_shared<DeviceSchedule>(dependencies, levels);
}

}  // namespace spargo::detail
