// Swaps and delays move pivots, so only after the last front do they get their positions.

#include "core/task_team.hpp"
#include "direct/frontal_factors.hpp"

namespace spargo::detail {
namespace {

template <class Item>
void reorder(TaskTeam& team, HostVector<Item>& items, std::span<const index_t> label_at) {
  HostVector<Item> reordered(items.size());
  for_each_vertex(team, static_cast<index_t>(items.size()),
                  [&](index_t p) { reordered[p] = items[label_at[p]]; });
  items = std::move(reordered);
}

template <class T>
void count_entries(FrontalFactors<T>& factors) {
  const Symbolic& symbolic = *factors.symbolic;
  factors.first_pivot[0] = 0;
  for (index_t f = 0; f < symbolic.fronts(); ++f) {
    const offset_t pivots = factors.first_pivot[f + 1], order = factors.order[f];
    factors.first_pivot[f + 1] += factors.first_pivot[f];
    factors.entries += pivots + symbolic.sides * (pivots * order - pivots * (pivots + 1) / 2);
    factors.delays += order - pivots - std::ssize(symbolic.rest[f]);
    factors.largest_front = std::max(factors.largest_front, factors.order[f]);
  }
  factors.first_slot.assign(symbolic.tasks.size() + 1, 0);
  for (index_t task = 0; task < symbolic.tasks.size(); ++task) {
    const index_t last = symbolic.tasks[task].back();
    factors.first_slot[task + 1] = factors.first_slot[task] + factors.order[last] - factors.pivots(last);
  }
}

template <class T>
void invert_diagonal(TaskTeam& team, FrontalFactors<T>& factors) {
  factors.inverse_diagonal.resize(factors.diagonal.size());
  factors.inverse_below_diagonal.resize(factors.below_diagonal.size());
  for_each_vertex(team, factors.rows(), [&](index_t p) {
    if (factors.pivot[p] == Pivot::second_of_two) return;
    if (factors.pivot[p] != Pivot::first_of_two) {
      factors.inverse_diagonal[p] = reciprocal_or_zero(factors.diagonal[p]);
      return;
    }
    const InverseOfBlock<T> inverse(factors.diagonal[p], factors.below_diagonal[p], factors.diagonal[p + 1],
                                    factors.is_hermitian);
    factors.inverse_diagonal[p] = inverse.a;
    factors.inverse_below_diagonal[p] = inverse.b;
    factors.inverse_diagonal[p + 1] = inverse.c;
  });
}

/// Turns the labels of each front's rest into places, where they lie.
template <class T>
void place_rests(TaskTeam& team, FrontalFactors<T>& factors, int side, std::span<index_t* const> labels,
                 std::span<const index_t> position_of_label) {
  const Symbolic& symbolic = *factors.symbolic;
  auto& triangle = factors.triangles[side];
  triangle.rest.resize(symbolic.fronts());
  triangle.position_of_slot.resize(factors.first_slot.back());
  triangle.place_of_slot.resize(factors.first_slot.back());
  const auto rest_of = [&](index_t f) {
    return std::span(labels[f] + factors.pivots(f), labels[f] + factors.order[f]);
  };
  for (index_t task = 0; task < symbolic.tasks.size(); ++task) {
    index_t slot = factors.first_slot[task];
    for (const index_t label : rest_of(symbolic.tasks[task].back()))
      triangle.position_of_slot[slot++] = position_of_label[label];
  }

  // What is eliminated after the task's last front is in that front's rest.
  const Lists<index_t> child_tasks = members_of(symbolic.parent_task, symbolic.tasks.size());
  std::vector<HostVector<index_t>> slots_of_worker(team.threads());
  team.run_downwards(symbolic.parent_task, [&](index_t task, int worker) {
    HostVector<index_t>& slot_of_position = slots_of_worker[worker];
    slot_of_position.resize(factors.rows());
    for (index_t slot = factors.first_slot[task]; slot < factors.first_slot[task + 1]; ++slot)
      slot_of_position[triangle.position_of_slot[slot]] = factors.rows() + slot;
    const index_t end = factors.first_pivot[symbolic.tasks[task].back() + 1];
    const auto place_of = [&](index_t position) {
      return position < end ? position : slot_of_position[position];
    };
    for (const index_t f : symbolic.tasks[task]) {
      for (index_t& label : rest_of(f)) label = place_of(position_of_label[label]);
      triangle.rest[f] = rest_of(f).data();
    }
    for (const index_t child : child_tasks[task])
      for (index_t slot = factors.first_slot[child]; slot < factors.first_slot[child + 1]; ++slot)
        triangle.place_of_slot[slot] = place_of(triangle.position_of_slot[slot]);
  });
}

}  // namespace

template <class T>
void renumber_by_position(FrontalFactors<T>& factors, std::array<HostVector<index_t*>, 2>& labels,
                          TaskTeam& team) {
  const Symbolic& symbolic = *factors.symbolic;
  count_entries(factors);
  for (int side = symbolic.sides - 1; side >= 0; --side) {
    const HostVector<index_t>& index_of_label = side == lower_side ? symbolic.row_at : symbolic.column_at;
    HostVector<index_t> label_at(factors.rows()), position_of_label(factors.rows());
    factors.triangles[side].index_at.resize(factors.rows());
    team.run([&](int) {
      for_each_vertex(team, symbolic.fronts(), [&](index_t f) {
        for (index_t j = 0, p = factors.first_pivot[f]; j < factors.pivots(f); ++j, ++p) {
          const index_t label = label_at[p] = labels[side][f][j];
          position_of_label[label] = p;
          factors.triangles[side].index_at[p] = index_of_label[label];
        }
      });
      if (side != lower_side) return;
      if (!std::ranges::is_sorted(label_at)) {
        for (auto& triangle : factors.triangles) reorder(team, triangle.column, label_at);
        reorder(team, factors.pivot, label_at);
        reorder(team, factors.diagonal, label_at);
        reorder(team, factors.below_diagonal, label_at);
      }
      invert_diagonal(team, factors);
    });
    place_rests(team, factors, side, labels[side], position_of_label);
  }
}

#define INSTANTIATE(T) \
  template void renumber_by_position(FrontalFactors<T>&, std::array<HostVector<index_t*>, 2>&, TaskTeam&);
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
