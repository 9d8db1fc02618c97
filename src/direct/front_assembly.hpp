#pragma once

#include "core/task_team.hpp"
#include "direct/front.hpp"

#include <optional>

namespace spargo::detail {

/// Sums a front from the entries of A and from its children's contribution blocks, always in the same order.
template <class T>
class FrontAssembly {
 public:
  FrontAssembly(TaskTeam& team, const Symbolic& symbolic, std::span<const T> values, bool is_hermitian)
      : team_(team), symbolic_(symbolic), values_(values), is_hermitian_(is_hermitian) {}

  /// `children` are in the order of the analysis. They give back the columns that have been added.
  Front<T> assembled(index_t number, std::span<Front<T>> children, FrontMemory& memory) {
    int delayed = 0;
    for (const Front<T>& child : children) delayed += child.fully_summed() - child.eliminated;
    Front<T> front(symbolic_.sides, symbolic_.order(number) + delayed, symbolic_.pivots(number) + delayed,
                   memory);
    label(front, number, children, delayed);

    const int turn = front.order() < 256 ? front.order() : columns_in_turn;
    for (int stage = 0, stage_end = 0; stage < front.order(); stage = stage_end) {
      stage_end = std::min(stage + columns_in_stage(team_.threads()), front.order());
      front.grow_to(stage_end, memory);
      team_.for_each(divide_up(stage_end - stage, turn), [&](offset_t number_of_turn) {
        const int first = stage + static_cast<int>(number_of_turn) * turn,
                  end = std::min(first + turn, stage_end);
        for (int side = 0; side < front.sides(); ++side) {
          clear(front, side, first, end);
          add_entries(front, number, delayed, side, first, end);
          for (std::size_t k = 0; k < children.size(); ++k)
            extend_add(front, children[k], k, side, first, end);
        }
      });
      for (std::size_t k = 0; k < children.size() && stage_end < front.order(); ++k)
        children[k].release_before(children[k].eliminated + places_before(k, stage_end), memory);
    }
    return front;
  }

 private:
  /// Also finds the place in the front of each row of each contribution block. Delayed rows come first, which
  /// keeps every child's places ascending.
  void label(const Front<T>& front, index_t number, std::span<const Front<T>> children, int delayed) {
    for (int side = 0; side < front.sides(); ++side) {
      index_t* out = front.labels(side);
      for (const Front<T>& child : children)
        out =
            std::copy(child.labels(side) + child.eliminated, child.labels(side) + child.fully_summed(), out);
      std::iota(out, out + symbolic_.pivots(number), symbolic_.first_pivot[number]);
      std::ranges::copy(symbolic_.rest[number], out + symbolic_.pivots(number));
    }

    first_place_.resize(children.size() + 1);
    first_place_[0] = 0;
    for (std::size_t k = 0; k < children.size(); ++k)
      first_place_[k + 1] = first_place_[k] + children[k].order() - children[k].eliminated;
    if (std::ssize(place_) < first_place_.back()) {
      place_.resize(first_place_.back());
      run_length_.resize(first_place_.back());
    }
    int next_delayed = 0;
    for (std::size_t k = 0; k < children.size(); ++k) {
      index_t* out = place_.data() + first_place_[k];
      for (int i = children[k].eliminated; i < children[k].fully_summed(); ++i) *out++ = next_delayed++;
      const index_t child = symbolic_.children[number][k];
      for (offset_t i = symbolic_.rest.start[child]; i < symbolic_.rest.start[child + 1]; ++i)
        *out++ = symbolic_.place_in_parent[i] + delayed;
      find_runs(first_place_[k], first_place_[k + 1]);
    }
  }

  /// How many places in a row are consecutive, from each on. The first is 0 where that is too few to use.
  void find_runs(offset_t first, offset_t end) {
    if (first == end) return;
    offset_t runs = 1;
    if (end - first >= 32) {
      run_length_[end - 1] = 1;
      for (offset_t i = end - 2; i >= first; --i) {
        const bool goes_on = place_[i + 1] == place_[i] + 1;
        run_length_[i] = goes_on ? run_length_[i + 1] + 1 : 1;
        runs += !goes_on;
      }
    }
    if (end - first < 32 || 12 * runs > end - first) run_length_[first] = 0;
  }

  int places_before(std::size_t child, int column) const {
    const index_t* const first = place_.data() + first_place_[child];
    return static_cast<int>(std::lower_bound(first, place_.data() + first_place_[child + 1], column) - first);
  }

  static void clear(const Front<T>& front, int side, int first, int end) {
    const int vector = dense_kernels<T>().vector_rows;
    if (front.is_contiguous() && end - first == front.order()) {
      if (side == lower_side)
        std::fill(front.columns(lower_side)[0],
                  front.columns(front.sides() - 1)[end - 1] + front.padded_order(), T(0));
      return;
    }
    for (int j = first; j < end; ++j)
      std::fill(front.columns(side)[j] + (j & -vector), front.columns(side)[j] + front.padded_order(), T(0));
  }

  void add_entries(const Front<T>& front, index_t number, int delayed, int side, int first, int end) const {
    const AssemblyMap& map = symbolic_.entries[front.sides() == 1 ? upper_side : side];
    for (int j = std::max(first, delayed); j < std::min(end, front.fully_summed()); ++j) {
      T* const column = front.columns(side)[j] + delayed;
      const index_t position = symbolic_.first_pivot[number] + j - delayed;
      for (offset_t k = map.place.start[position]; k < map.place.start[position + 1]; ++k)
        column[map.place.item[k]] = conjugated_if(is_hermitian_, values_[map.source[k]]);
    }
  }

  void extend_add(const Front<T>& front, const Front<T>& child, std::size_t k, int side, int first,
                  int end) const {
    const int size = child.order() - child.eliminated;
    const index_t *const place = place_.data() + first_place_[k], *const run_length =
                                                                      run_length_.data() + first_place_[k];
    for (int j = first == 0 ? 0 : places_before(k, first); j < size && place[j] < end; ++j) {
      T* const __restrict to = front.columns(side)[place[j]];
      const T* const __restrict from = child.columns(side)[child.eliminated + j] + child.eliminated;
      if (run_length[0] == 0) {
#pragma GCC unroll 4
        for (int i = j; i < size; ++i) to[place[i]] += from[i];
        continue;
      }
      for (int i = j; i < size; i += run_length[i]) {
        T* const run = to + place[i];
        for (int t = 0, length = run_length[i]; t < length; ++t) run[t] += from[i + t];
      }
    }
  }

  TaskTeam& team_;
  const Symbolic& symbolic_;
  std::span<const T> values_;
  bool is_hermitian_;
  HostVector<offset_t> first_place_;  ///< Of each child, in the next two.
  HostVector<index_t> place_, run_length_;
};

}  // namespace spargo::detail
