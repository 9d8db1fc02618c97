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

    // A launch for each level is faster where there are few, or each fills the device many times over.
    waits_ = can().groups_may_wait && levels_ > 2 + rows / (1 << 18);
    const offset_t count = waits_ ? first_tier_.read(keys) : find_stretches();
    tiers_ = {queue(), count};
    gates_ = {queue(), count};
    const auto start = Buffer<offset_t>::zeros(queue(), count + 1);
    launch(queue(), SPARGO_KERNEL(Kernels, describe_tiers), count, count, keys, first_tier_, first_place,
           order_, of_.length, tiers_, start, gates_);
    exclusive_scan(start);
    launch(queue(), SPARGO_KERNEL(Kernels, place_tiers), count, count, start, tiers_);
    from_ = {queue(), start.read(count)};
    fill<float>(place_of, {}, {}, from_, {});
  }

  int levels() const override { return levels_; }

  PackedTriangle pack(const Array& values, const Array& diagonal) const override {
    const Array packed = make_array(queue(), values.type, from_.size());
    const Array pivots = diagonal.memory ? evaluated(queue(), at_positions(diagonal, as_array(order_)))
                                         : Array{nullptr, values.type};
    with_type(values.type, [&]<class V>() {
      fill<V>({}, buffer_of<V>(values), buffer_of<V>(pivots), {}, buffer_of<V>(packed));
    });
    return {packed, pivots};
  }

  Step bind(Program& program, const PackedTriangle& triangle, const Block& b, const Block& x) const override {
    Module& kernels = module_for(
        context(), "sparse/triangular/tier sparse/triangular/solve sparse/triangular/solve_waiting",
        x.values.type);
    std::vector<Step> steps;
    const offset_t most = std::min(most_columns, x.cols);
    const Array solved = program.room(Scratch::solved, x.values.type, of_.rows * most);
    const auto handle = [](const Array& array) { return array.memory ? array.memory->handle() : nullptr; };
    for (offset_t first = 0; first < x.cols; first += most) {
      const int columns = static_cast<int>(std::min(most, x.cols - first));
      Arguments arguments = arguments_of(of_.rows, columns, tiers_, order_, from_, handle(triangle.values),
                                         handle(triangle.diagonal));
      for (const Block* side : {&b, &x})
        arguments.append(arguments_of(handle(side->values), side->values.offset + first * column_step(*side),
                                      row_step(*side), column_step(*side)));
      arguments.add(handle(solved));
      arguments.append(stop_arguments(program.queue(), program.stop(), solved.type));
      steps.push_back(waits_ ? by_waiting(kernels, program, solved, columns, arguments)
                             : by_levels(kernels.kernel("solve_levels"), columns, arguments, true));
    }
    return in_turn(std::move(steps));
  }

  void run(const RowTask& task) const override {
    Module& kernels = module_for(
        context(),
        fmt::format("sparse/triangular/tier sparse/triangular/await {} sparse/triangular/tasks", task.files),
        task.data.type);
    Arguments arguments =
        arguments_of(tiers_, order_, of_.row_start, of_.column, of_.length, task.data.memory->handle());
    if (!waits_) return by_levels(kernels.kernel("run_levels"), 1, arguments, false)(*queue());
    const auto done = Buffer<int>::zeros(queue(), offset_t{of_.rows} + 1);
    arguments.append(arguments_of(tiers_.size(), of_.rows, done));
    queue()->launch(kernels.kernel("run_waiting"),
                    waiting_groups(1, getenv("TASKL") ? atoi(getenv("TASKL")) : 3), arguments);
  }

 private:
  const QueuePtr& queue() const { return of_.queue(); }
  Context& context() const { return queue()->context(); }
  const Capabilities& can() const { return context().capabilities(); }

  template <class V>
  void fill(const Buffer<index_t>& place_of, const Buffer<V>& values, const Buffer<V>& diagonal,
            const Buffer<index_t>& from, const Buffer<V>& packed) const {
    const offset_t lanes = from_.size() > 0 ? tiers_.size() * warp : 0;
    launch(queue(), SPARGO_KERNEL(TierKernels<V>, pack_tiers), lanes, lanes, of_.upper, tiers_, order_,
           of_.first, of_.length, of_.column, place_of, values, diagonal, from, packed);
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

  Step by_waiting(Module& kernels, Program& program, const Array& solved, int columns,
                  Arguments arguments) const {
    const int group_size = can().tuning.group_size;
    const offset_t count = offset_t{of_.rows} * columns;
    void* ticket = program.room(Scratch::solved, Type::u64, 1).memory->handle();
    Arguments unset = arguments_of(count, solved.memory->handle(), ticket);
    unset.append(stop_arguments(program.queue(), program.stop(), solved.type));
    arguments.append(arguments_of(tiers_.size(), from_.size(), gates_, ticket));
    return in_turn(
        {bind_early(kernels.kernel("unset_unknowns"), groups_for(context(), count / 8), group_size, unset),
         bind_early(kernels.kernel("solve_waiting"), waiting_groups(columns, 32), group_size, arguments)});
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
