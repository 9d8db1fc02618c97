// Rows in level order, in tiers. Where groups may wait for each other the whole solve is one launch.
// Elsewhere each level has its own, but for stretches of thin ones, which one group takes in turn.

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/sort.hpp"
#include "sparse/triangular/schedule.hpp"

namespace spargo::dialect {
#include "sparse/triangular/tier.kernel"

template <class V>
struct TierKernels {
  SPARGO_KERNEL_FILE("sparse/search sparse/triangular/tier sparse/triangular/tiers", V);
#include "sparse/search.kernel"

#include "sparse/triangular/tiers.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::tier_t, dialect::TierKernels;

constexpr int warp = 32;
constexpr offset_t most_columns = 8;  // Of one launch.

constexpr std::string_view solve_files =
    "sparse/triangular/tier sparse/triangular/solve sparse/triangular/solve_waiting";

void* handle(const Array& array) { return array.memory ? array.memory->handle() : nullptr; }

/// The levels of one launch.
struct Stretch {
  int level, end;
  offset_t tiers;  ///< Of its one level; 0 for thin ones.
};

class DeviceSchedule final : public Schedule {
 public:
  DeviceSchedule(const Dependencies& dependencies, const Levels& levels)
      : of_(dependencies), levels_(levels.count), order_(queue(), of_.rows) {
    using Kernels = TierKernels<float>;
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
    first_tier_ = {queue(), keys + 1};
    launch(queue(), SPARGO_KERNEL(Kernels, count_tiers), keys + 1, keys, first_place, first_tier_);
    exclusive_scan(first_tier_);

    // A launch for each level is faster where each fills the device many times over.
    waits_ = can().groups_may_wait && levels_ > rows / (1 << 18);
    const offset_t count = waits_ ? first_tier_.read(keys) : find_stretches();
    tiers_ = {queue(), count};
    gates_ = {queue(), count};
    const Buffer<offset_t> start(queue(), count + 1);
    launch(queue(), SPARGO_KERNEL(Kernels, describe_tiers), count, count, keys, first_tier_, first_place,
           order_, of_.length, tiers_, start, gates_);
    if (levels_ <= 1) return;  // There are no entries.
    exclusive_scan(start);
    launch(queue(), SPARGO_KERNEL(Kernels, place_tiers), count, count, start, tiers_);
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
    if (!waits_) return triangle;
    triangle.solved = make_array(queue(), type, offset_t{2} * of_.rows);
    triangle.ticket = make_array(queue(), Type::u64, 1);
    unsetting(triangle, Program(queue()), triangle.solved, triangle.ticket)(*queue());
    return triangle;
  }

  Step bind(Program& program, const PackedTriangle& triangle, const Block& b, const Block& x) const override {
    // Launches on one queue never overlap, so there they can share the triangle's own room.
    const bool alternates = waits_ && x.cols == 1 && program.queue() == queue();
    const offset_t most = std::min(most_columns, x.cols);
    const Array& solved =
        alternates ? triangle.solved : program.room(Scratch::solved, x.values.type, of_.rows * most);
    std::vector<Step> steps;
    for (offset_t first = 0; first < x.cols; first += most) {
      const int columns = static_cast<int>(std::min(most, x.cols - first));
      Arguments arguments =
          arguments_of(of_.rows, columns, tiers_, order_, from_, handle(triangle.values),
                       handle(triangle.diagonal), handle(b.values), b.values.offset + first * column_step(b),
                       row_step(b), column_step(b), handle(x.values),
                       x.values.offset + first * column_step(x), row_step(x), column_step(x), handle(solved));
      arguments.append(stop_arguments(program.queue(), program.stop(), solved.type));
      if (!waits_) {
        steps.push_back(by_levels(triangle.kernels->kernel("solve_levels"), columns, arguments, true));
        continue;
      }
      const Array& ticket = alternates ? triangle.ticket : program.room(Scratch::solved, Type::u64, 1);
      if (!alternates) steps.push_back(unsetting(triangle, program, solved, ticket));
      arguments.append(arguments_of(tiers_.size(), from_.size(), gates_, handle(ticket), int{alternates}));
      steps.push_back(bind_early(triangle.kernels->kernel("solve_waiting"), waiting_groups(columns, 32),
                                 can().tuning.group_size, std::move(arguments)));
    }
    return steps.size() == 1 ? std::move(steps[0]) : in_turn(std::move(steps));
  }

  void run(const RowTask& task) const override {
    Module& kernels = module_for(
        context(),
        fmt::format("sparse/triangular/tier sparse/triangular/await {} sparse/triangular/tasks", task.files),
        task.data.type);
    Arguments arguments =
        arguments_of(tiers_, order_, of_.row_start, of_.column, of_.length, handle(task.data));
    if (!waits_) return by_levels(kernels.kernel("run_levels"), 1, arguments, false)(*queue());
    const auto done = Buffer<int>::zeros(queue(), offset_t{of_.rows} + 1);
    arguments.append(arguments_of(tiers_.size(), of_.rows, done));
    queue()->launch(kernels.kernel("run_waiting"), waiting_groups(1, 8), arguments);
  }

 private:
  const QueuePtr& queue() const { return of_.queue(); }
  Context& context() const { return queue()->context(); }
  const Capabilities& can() const { return context().capabilities(); }

  template <class V>
  void fill(const Buffer<index_t>& place_of, const Buffer<V>& values, const Buffer<V>& diagonal,
            const Buffer<index_t>& from, const Buffer<V>& packed, const Buffer<V>& pivots) const {
    const offset_t lanes = tiers_.size() * warp;
    launch(queue(), SPARGO_KERNEL(TierKernels<V>, pack_tiers), lanes, lanes, of_.upper, tiers_, order_,
           of_.first, of_.length, of_.column, place_of, values, diagonal, from, packed, pivots);
  }

  /// Gives the number of tiers.
  offset_t find_stretches() {
    const std::vector<offset_t> first = first_tier_.to_host();
    const offset_t thin = 2 * can().tuning.group_size / warp;
    for (int level = 0; level < levels_; ++level) {
      const offset_t tiers = first[(level + 1) * TEAM_SIZES] - first[level * TEAM_SIZES];
      if (tiers <= thin && !stretches_.empty() && stretches_.back().tiers == 0) {
        ++stretches_.back().end;
      } else {
        stretches_.push_back({level, level + 1, tiers <= thin ? 0 : tiers});
      }
    }
    return first.back();
  }

  Step by_levels(const Kernel& kernel, int columns, const Arguments& common, bool early) const {
    return [this, &kernel, columns, common, early](Queue& queue) {
      for (const Stretch& stretch : stretches_) {
        Arguments arguments = common;
        arguments.append(arguments_of(first_tier_, stretch.level, stretch.end));
        queue.launch(kernel,
                     {groups_for(context(), stretch.tiers * columns * warp), can().tuning.group_size, early},
                     arguments);
      }
    };
  }

  /// Enough to start on that many levels at once.
  offset_t waiting_groups(int columns, int levels) const {
    const offset_t all = groups_for(context(), tiers_.size() * warp) * columns;
    return std::min(
        {all, 4 + all * levels / levels_, offset_t{can().compute_units} * can().tuning.groups_per_unit});
  }

  Step unsetting(const PackedTriangle& triangle, const Program& program, const Array& solved,
                 const Array& ticket) const {
    Arguments arguments = arguments_of(solved.size, handle(solved), handle(ticket));
    arguments.append(stop_arguments(program.queue(), program.stop(), solved.type));
    return bind_early(triangle.kernels->kernel("unset_unknowns"), groups_for(context(), solved.size / 8),
                      can().tuning.group_size, std::move(arguments));
  }

  Dependencies of_;
  int levels_;
  Buffer<index_t> order_;  ///< The row at each place.
  Buffer<index_t> from_;   ///< The place that each entry reads.
  Buffer<index_t> gates_;
  Buffer<offset_t> first_tier_;  ///< Of each key.
  Buffer<tier_t> tiers_;
  bool waits_ = false;
  std::vector<Stretch> stretches_;
};

}  // namespace

std::shared_ptr<const Schedule> schedule_on_device(const Dependencies& dependencies, const Levels& levels) {
  return std::make_shared<DeviceSchedule>(dependencies, levels);
}

}  // namespace spargo::detail
