#include "direct/gpu/analysis.hpp"

#include "core/threads.hpp"

namespace spargo::detail {
namespace {

struct RowSources {
  HostVector<index_t> start;
  HostVector<dialect::RowSource> item;
};

/// A counting sort of each front's children's slots by their places in it.
RowSources sources_of_rows(const Symbolic& symbolic) {
  const offset_t slots = symbolic.rest.start.back();
  RowSources lists{HostVector<index_t>(symbolic.rows() + slots + 1), HostVector<dialect::RowSource>(slots)};
  lists.start.back() = static_cast<index_t>(slots);
  HostVector<index_t> first_of_front(symbolic.fronts() + 1, 0);
  for (index_t f = 0; f < symbolic.fronts(); ++f)
    if (symbolic.parent[f] >= 0)
      first_of_front[symbolic.parent[f] + 1] += symbolic.order(f) - symbolic.pivots(f);
  std::partial_sum(first_of_front.begin(), first_of_front.end(), first_of_front.begin());

  parallel_for(symbolic.fronts(), threads_for(slots / 2), [&](offset_t number) {
    const auto f = static_cast<index_t>(number);
    const auto for_each_slot = [&](const auto& visit) {
      const std::span<const index_t> children = symbolic.children[f];
      for (auto child = children.rbegin(); child != children.rend(); ++child)
        for (offset_t slot = symbolic.rest.start[*child]; slot < symbolic.rest.start[*child + 1]; ++slot)
          visit(symbolic.place_in_parent[slot], dialect::RowSource{*child, static_cast<index_t>(slot)});
    };
    const std::span start(lists.start.data() + symbolic.first_pivot[f] + symbolic.rest.start[f],
                          symbolic.order(f));
    std::ranges::fill(start, 0);
    start[0] = first_of_front[f];
    for_each_slot([&](index_t place, dialect::RowSource) { ++start[place]; });
    std::partial_sum(start.begin(), start.end(), start.begin());
    for_each_slot([&](index_t place, dialect::RowSource source) { lists.item[--start[place]] = source; });
  });
  return lists;
}

template <class T>
Buffer<T> end_to_end(const QueuePtr& queue, std::span<const T> first, std::span<const T> second) {
  Buffer<T> both(queue, std::ssize(first) + std::ssize(second));
  if (!first.empty()) queue->upload(both.handle(), 0, first.data(), first.size_bytes(), true);
  if (!second.empty())
    queue->upload(both.handle(), first.size_bytes(), second.data(), second.size_bytes(), true);
  return both;
}

}  // namespace

DeviceAnalysis::DeviceAnalysis(const QueuePtr& queue, Symbolic own_symbolic, DeviceSchedule own_schedule)
    : symbolic(std::move(own_symbolic)),
      schedule(std::move(own_schedule)),
      fronts(Buffer<DeviceFront>::from_host(queue, schedule.fronts)),
      jobs(Buffer<FrontJob>::from_host(queue, std::exchange(schedule.jobs, {}))),
      rest_position(Buffer<index_t>::from_host(queue, symbolic.rest.item)),
      place_in_parent(Buffer<index_t>::from_host(queue, symbolic.place_in_parent)) {
  const RowSources lists = sources_of_rows(symbolic);
  source_start = Buffer<index_t>::from_host(queue, lists.start);
  sources = Buffer<dialect::RowSource>::from_host(queue, lists.item);
  symbolic.place_in_parent = {};

  auto [lower, upper] = std::exchange(symbolic.entries, {});
  if (symbolic.sides == 2)
    for (offset_t& start : upper.place.start) start += lower.place.start.back();
  entry_start =
      end_to_end<offset_t>(queue, std::span(lower.place.start).first(lower.place.size()), upper.place.start);
  entry_place = end_to_end<index_t>(queue, lower.place.item, upper.place.item);
  entry_source = end_to_end<offset_t>(queue, lower.source, upper.source);

  const auto upload_order = [&](int side, std::span<const index_t> order) {
    index_at[side] = Buffer<index_t>::from_host(queue, order);
    position_of[side] = Buffer<index_t>::from_host(queue, inverse_permutation(order));
  };
  upload_order(lower_side, symbolic.row_at);
  index_at[upper_side] = index_at[lower_side];
  position_of[upper_side] = position_of[lower_side];
  if (symbolic.column_at != symbolic.row_at) upload_order(upper_side, symbolic.column_at);
}

double DeviceAnalysis::predicted_bytes(const Symbolic& tree, const DeviceSchedule& schedule,
                                       offset_t entries) {
  double tiles = 0;
  for (const DeviceFront& front : schedule.fronts) tiles += 1.5 * all_blocks(front) * (all_blocks(front) + 3);
  return sizeof(FrontJob) * tiles + sizeof(DeviceFront) * 1.0 * tree.fronts() +
         20 * static_cast<double>(tree.rest.start.back()) + 6.0 * tree.sides * static_cast<double>(entries) +
         (18.0 + 8 * tree.sides) * tree.rows();
}

}  // namespace spargo::detail
