// The batches, and the places of the fronts' panels and contribution blocks.

#include "direct/gpu/schedule.hpp"

namespace spargo::detail {
namespace {

/// Levels count from a group's roots, so each contribution block waits only for the next batch. A front whose
/// subtree is too large is a group of its own.
HostVector<index_t> batch_of_each_front(const Symbolic& symbolic, double most_entries) {
  const index_t fronts = symbolic.fronts();
  HostVector<double> of_subtree(fronts, 0);
  for (index_t f = 0; f < fronts; ++f) {
    of_subtree[f] += symbolic.sides * entries_of_front(symbolic.pivots(f), symbolic.order(f));
    if (symbolic.parent[f] >= 0) of_subtree[symbolic.parent[f]] += of_subtree[f];
  }

  HostVector<index_t> batch(fronts);
  index_t first_of_group = 0, batches = 0;
  const auto end_group_before = [&](index_t end) {
    index_t levels = 0;
    for (index_t f = end - 1; f >= first_of_group; --f) {
      const index_t parent = symbolic.parent[f];
      batch[f] = parent < 0 || parent >= end ? 1 : batch[parent] + 1;
      levels = std::max(levels, batch[f]);
    }
    batches += levels;
    for (; first_of_group < end; ++first_of_group) batch[first_of_group] = batches - batch[first_of_group];
  };
  double of_group = 0;
  for (index_t f = 0; f < fronts; ++f) {
    const index_t parent = symbolic.parent[f];
    if (of_subtree[f] > most_entries) {
      end_group_before(f);
    } else if (parent >= 0 && of_subtree[parent] <= most_entries) {
      continue;
    }
    of_group += of_subtree[f];
    if (of_group <= most_entries) continue;
    end_group_before(f + 1);
    of_group = 0;
  }
  end_group_before(fronts);
  return batch;
}

offset_t size_of_panel(const DeviceFront& front) { return offset_t{panel_lead(front)} * front.pivots; }
offset_t size_of_contribution(const DeviceFront& front) {
  return offset_t{dialect::padded_rows(front.rest)} * front.rest;
}

void place_batch(DeviceSchedule& schedule, index_t batch, int sides, LifetimePacking& workspace) {
  offset_t panels = 0, contributions = 0;
  index_t last_reader = batch;
  for (const index_t f : schedule.fronts_of_batch[batch]) {
    DeviceFront& front = schedule.fronts[f];
    front.panel = std::exchange(panels, panels + size_of_panel(front));
    front.contribution = std::exchange(contributions, contributions + size_of_contribution(front));
    if (front.parent >= 0) last_reader = std::max(last_reader, schedule.batch_of_front[front.parent]);
  }
  const offset_t first_contribution = workspace.place(contributions, batch, last_reader);
  const offset_t first_upper = sides == 2 ? schedule.panel_entries : workspace.place(panels, batch, batch);
  for (const index_t f : schedule.fronts_of_batch[batch]) {
    DeviceFront& front = schedule.fronts[f];
    front.upper_panel = front.panel + first_upper;
    front.panel += schedule.panel_entries;
    front.contribution += first_contribution;
  }
  schedule.panel_entries += panels;
}

}  // namespace

offset_t LifetimePacking::place(offset_t size, index_t first_turn, index_t last_turn) {
  std::erase_if(living_, [&](const Piece& piece) { return piece.last_turn < first_turn; });
  offset_t start = 0;
  auto next = living_.begin();
  for (; next != living_.end() && next->start - start < size; ++next) start = next->end;
  living_.insert(next, {start, start + size, last_turn});
  size_ = std::max(size_, start + size);
  return start;
}

DeviceSchedule place_fronts(const Symbolic& symbolic, double most_entries_in_group) {
  DeviceSchedule schedule;
  schedule.fronts.assign(symbolic.fronts(), {});
  for (index_t f = 0; f < symbolic.fronts(); ++f) {
    DeviceFront& front = schedule.fronts[f];
    front.first_slot = symbolic.rest.start[f];
    front.first_pivot = symbolic.first_pivot[f];
    front.pivots = symbolic.pivots(f);
    front.rest = symbolic.order(f) - front.pivots;
    front.parent = symbolic.parent[f];
    front.subtree_rows += front.pivots;
    if (front.parent >= 0) schedule.fronts[front.parent].subtree_rows += front.subtree_rows;
    front.first_partial_sum = static_cast<index_t>(schedule.partial_sums);
    schedule.partial_sums += offset_t{pivot_blocks(front)} * shares_of_rest(front);
  }

  schedule.batch_of_front = batch_of_each_front(symbolic, most_entries_in_group);
  const index_t batches = std::ranges::max(schedule.batch_of_front) + 1;
  schedule.fronts_of_batch = members_of(schedule.batch_of_front, batches);
  LifetimePacking workspace;
  for (index_t batch = 0; batch < batches; ++batch) {
    // The longest jobs then start first, and the fronts that a step has work for are the first few.
    std::ranges::stable_sort(schedule.fronts_of_batch[batch], std::greater(),
                             [&](index_t f) { return pivot_blocks(schedule.fronts[f]); });
    place_batch(schedule, batch, symbolic.sides, workspace);
  }
  schedule.workspace_entries = workspace.size();
  return schedule;
}

}  // namespace spargo::detail
