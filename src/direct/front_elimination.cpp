// Right-looking elimination in panels, with a posteriori threshold pivoting (Duff, Hogg and Lopez, 2020). A
// panel chooses its pivots within its diagonal block. The rows below are then solved side by side, in packed
// strips that the update goes on to use, and only that shows whether the pivots were stable. Those that were
// not are undone, and tried again after the others.

#include "direct/front_elimination.hpp"

namespace spargo::detail {
namespace {

constexpr int of_l = 0, of_u = 1;

/// With so few pivots, a diagonal block of their own would not pay.
constexpr int most_unblocked = 8;

/// A wider panel passes over the front less often, but does more of its work in the slower loops.
int panel_width_for(int order) { return order < 160 ? 16 : order < 600 ? 32 : order < 1500 ? 64 : 96; }

constexpr int least_order_to_share = 256;

}  // namespace

template <class T>
bool FrontElimination<T>::eliminate(Front<T>& front, const PivotRule& rule, int most_delays) {
  front_ = &front;
  rule_ = rule;
  panel_width_ = panel_width_for(front.order());
  pivoting_.attach(front, rule);
  const int end = front.fully_summed();
  eliminate_in_panels();

  const int first = front.eliminated;
  pivoting_.take_stable_pivots(end, front.order());
  if (front.eliminated < end && rule.kind == Factor::cholesky) return false;
  if (front.eliminated < end) pivoting_.take_zero_pivots();
  const bool forces = end - front.eliminated > most_delays;
  while (end - front.eliminated > most_delays) pivoting_.force_pivot();
  if (forces) pivoting_.take_stable_pivots(end, front.order());
  update_by_pivots(first, front.eliminated, end);
  return forces;
}

template <class T>
void FrontElimination<T>::eliminate_in_panels() {
  Front<T>& front = *front_;
  while (front.fully_summed() - front.eliminated > most_unblocked) {
    const int before = front.eliminated;
    for (int end = front.fully_summed(); front.eliminated < end;) {
      const int panels = static_cast<int>(divide_up(end - front.eliminated, panel_width_));
      const int width = static_cast<int>(divide_up(end - front.eliminated, panels) + 3) & -4;
      const int failed = eliminate_panel(std::min(front.eliminated + width, end));
      if (failed > 0 && rule_.kind == Factor::cholesky) return;
      const int moved = std::min(failed, end - front.eliminated - failed);
      for (int k = 0; k < moved; ++k) pivoting_.swap(front.eliminated + k, end - 1 - k);
      end -= failed;
    }
    if (front.eliminated - before < most_unblocked) return;
  }
}

/// Tries the candidates under `end`. Gives how many of those that now come next have failed.
template <class T>
int FrontElimination<T>::eliminate_panel(int end) {
  Front<T>& front = *front_;
  const int first = front.eliminated;
  save_block(first, end);
  pivoting_.take_stable_pivots(end, end);
  const Panel panel{first, front.eliminated - first, end};
  const int stable = panel.depth == 0 ? 0 : solve_below_block(panel);
  if (stable == end - first) {
    update(panel, true);
    return 0;
  }

  store_panel(panel, stable, first_strip(panel), end_strip());
  const int failed = stable == panel.depth                             ? end - first - stable
                     : pivots()[first + stable] == Pivot::first_of_two ? 2
                                                                       : 1;
  front.eliminated = first + stable;
  restore_block(first, stable, end);
  update_by_pivots(first, first + stable, first + stable);
  return failed;
}

template <class T>
void FrontElimination<T>::save_block(int first, int end) {
  const int width = end - first;
  pivoting_.mark(first, end);
  saved_block_.resize(std::max<std::size_t>(saved_block_.size(), 2 * width * width));
  T* out = saved_block_.data();
  for (int side = 0; side < front_->sides(); ++side)
    for (int j = first; j < end; ++j, out += width)
      std::copy(front_->columns(side)[j] + j, front_->columns(side)[j] + end, out + (j - first));
}

/// Undoes all but the first `kept` pivots' columns in the block. The swaps stay.
template <class T>
void FrontElimination<T>::restore_block(int first, int kept, int end) {
  const int width = end - first, last_side = front_->sides() - 1;
  const auto saved = [&](int row, int column) {
    const int i = pivoting_.origins(lower_side)[row] - first,
              j = pivoting_.origins(last_side)[column] - first;
    if (i >= j) return saved_block_[j * width + i];
    return conjugated_if(rule_.is_hermitian, saved_block_[(last_side * width + i) * width + j]);
  };
  for (int j = first + kept; j < end; ++j) {
    for (int i = j; i < end; ++i) {
      front_->columns(lower_side)[j][i] = saved(i, j);
      if (last_side == upper_side && i > j) front_->columns(upper_side)[j][i] = saved(j, i);
    }
  }
}

/// The panel's part of D or of D⁻¹, as a factor on the right of a strip.
template <class T>
void FrontElimination<T>::prepare_diagonal(const Panel& panel, bool inverted) {
  diagonal_.resize(panel.depth);
  T* const* const lower = front_->columns(lower_side);
  for (int t = 0; t < panel.depth; ++t) {
    const int p = panel.first + t;
    if (pivots()[p] != Pivot::first_of_two) {
      diagonal_[t] = {inverted ? reciprocal_or_zero(lower[p][p]) : lower[p][p], 0, t};
      continue;
    }
    T a = lower[p][p], b = lower[p][p + 1], c = lower[p + 1][p + 1];
    if (inverted) {
      const InverseOfBlock<T> inverse(a, b, c, rule_.is_hermitian);
      std::tie(a, b, c) = std::tie(inverse.a, inverse.b, inverse.c);
    }
    diagonal_[t] = {a, b, t + 1};
    diagonal_[t + 1] = {c, conjugated_if(rule_.is_hermitian, b), t};
    ++t;
  }
}

/// The unit triangles that the rows below the block are solved with, on each side.
template <class T>
void FrontElimination<T>::prepare_triangles(const Panel& panel) {
  const int lead = (panel.depth + 3) & -4;
  for (int side = 0; side < front_->sides(); ++side) {
    triangle_[side].assign(lead * panel.depth, T(0));
    const bool is_unscaled = front_->sides() == 2 && side == lower_side;
    for (int t = 0; t < panel.depth; ++t) {
      const T* const from =
          front_->columns(is_unscaled ? upper_side : lower_side)[panel.first + t] + panel.first;
      T* const to = triangle_[side].data() + t * lead;
      const T scale = diagonal_[t].own;
      for (int j = std::max(t, diagonal_[t].partner) + 1; j < panel.depth; ++j)
        to[j] = is_unscaled ? times(from[j], scale) : conjugated_if(rule_.is_hermitian, from[j]);
    }
  }
}

template <class T>
void FrontElimination<T>::reserve_strips(const Panel& panel) {
  const std::size_t bytes =
      sizeof(T) * (end_strip() - first_strip(panel)) * kernels_.strip_rows * panel.depth;
  for (Chunk& chunk : strips_)
    if (chunk.size() < bytes) chunk = Chunk(std::bit_ceil(bytes));
}

template <class T>
T* FrontElimination<T>::strip(int operand, const Panel& panel, int number) {
  const offset_t first_row = offset_t{number - first_strip(panel)} * kernels_.strip_rows;
  return reinterpret_cast<T*>(strips_[operand].data()) + first_row * panel.depth;
}

template <class T>
template <class Body>
void FrontElimination<T>::for_each_run_of_strips(const Panel& panel, const Body& body) {
  const int first = first_strip(panel), end = end_strip();
  if (front_->order() - panel.first_row < least_order_to_share) return body(first, end);
  const int run = std::max(96 / kernels_.strip_rows, 1);
  team_.for_each(divide_up(end - first, run), [&](offset_t k) {
    const int from = first + static_cast<int>(k) * run;
    body(from, std::min(from + run, end));
  });
}

/// Fills the strips, and gives how many of the pivots are stable.
template <class T>
int FrontElimination<T>::solve_below_block(const Panel& panel) {
  if (panel.first_row == front_->order()) return panel.depth;
  prepare_diagonal(panel, true);
  prepare_triangles(panel);
  reserve_strips(panel);
  const int lead = (panel.depth + 3) & -4, rows = kernels_.strip_rows;
  const double limit = rule_.kind == Factor::cholesky ? HUGE_VAL : 1 / rule_.threshold;
  std::atomic<int> stable = panel.depth;
  const auto solve_side = [&](int side, T* into, int number) {
    kernels_.pack(front_->columns(side) + panel.first, panel.depth, number * rows, panel.first_row,
                  front_->padded_order(), into);
    kernels_.solve_strip(into, panel.depth, triangle_[side].data(), lead);
  };
  for_each_run_of_strips(panel, [&](int first, int end) {
    for (int number = first; number < end; ++number) {
      T *const l = strip(of_l, panel, number), *const u = strip(of_u, panel, number);
      T* const unscaled = front_->sides() == 2 ? l : u;
      solve_side(lower_side, unscaled, number);
      if (front_->sides() == 2) solve_side(upper_side, u, number);
      if (kernels_.combine(unscaled, panel.depth, diagonal_.data(), l) <= limit) continue;
      const T* const too_large =
          std::find_if(l, l + rows * panel.depth, [&](T x) { return magnitude(x) > limit; });
      const auto column = static_cast<int>(too_large - l) / rows;
      for (int seen = stable; column < seen && !stable.compare_exchange_weak(seen, column);) {
      }
    }
  });
  const bool splits_a_block = stable < panel.depth && pivots()[panel.first + stable] == Pivot::second_of_two;
  return stable - splits_a_block;
}

template <class T>
void FrontElimination<T>::store_panel(const Panel& panel, int depth, int first, int end) {
  if (depth == 0 || panel.first_row == front_->order()) return;
  for (int side = 0; side < front_->sides(); ++side)
    for (int number = first; number < end; ++number)
      kernels_.unpack(strip(side == lower_side ? of_l : of_u, panel, number), depth,
                      number * kernels_.strip_rows, panel.first_row, front_->padded_order(),
                      front_->columns(side) + panel.first);
}

/// Updates the columns from that one on, by pivots whose own columns are complete in the front.
template <class T>
void FrontElimination<T>::update_by_pivots(int first, int end, int first_column) {
  while (first < end && first_column < front_->order()) {
    Panel panel{first, std::min(end - first, panel_width_), first_column};
    if (pivots()[first + panel.depth - 1] == Pivot::first_of_two) ++panel.depth;
    if (front_->sides() == 1) prepare_diagonal(panel, false);
    reserve_strips(panel);
    for_each_run_of_strips(panel, [&](int from, int to) {
      for (int number = from; number < to; ++number) {
        const auto pack = [&](int side, int operand) {
          kernels_.pack(front_->columns(side) + panel.first, panel.depth, number * kernels_.strip_rows,
                        first_column, front_->padded_order(), strip(operand, panel, number));
        };
        pack(lower_side, of_l);
        if (front_->sides() == 2) {
          pack(upper_side, of_u);
        } else {
          kernels_.combine(strip(of_l, panel, number), panel.depth, diagonal_.data(),
                           strip(of_u, panel, number));
        }
      }
    });
    update(panel, false);
    first += panel.depth;
  }
}

template <class T>
void FrontElimination<T>::update(const Panel& panel, bool stores_panel) {
  const Front<T>& front = *front_;
  const int left = front.order() - panel.first_row;
  if (left == 0) return;
  const int top = first_strip(panel) * kernels_.strip_rows;
  const auto update_region = [&](int side, Region region) {
    const T *const l = strip(of_l, panel, 0), *const u = strip(of_u, panel, 0);
    kernels_.update(side == lower_side ? l : u, side == lower_side ? u : l, panel.depth, rule_.is_hermitian,
                    front.columns(side), region);
  };
  if (left < least_order_to_share) {
    if (stores_panel) store_panel(panel, panel.depth, first_strip(panel), end_strip());
    for (int side = 0; side < front.sides(); ++side)
      update_region(side, {top, front.padded_order(), panel.first_row, front.order()});
    return;
  }

  // Square blocks of the lower triangle, whose strips fit the second-level cache.
  const int block = left < 100 * team_.threads() + 400 ? 96 : 288;
  const auto blocks = static_cast<int>(divide_up(front.order() - top, block));
  const int per_side = blocks * (blocks + 1) / 2;
  team_.for_each(front.sides() * per_side, [&](offset_t turn) {
    // Row by row from the bottom, so that the last turns are the small ones on the diagonal.
    const int k = per_side - 1 - static_cast<int>(turn) / front.sides(),
              side = static_cast<int>(turn) % front.sides();
    const auto i = static_cast<int>((std::sqrt(8.0 * k + 1) - 1) / 2);
    const int j = k - i * (i + 1) / 2;
    const int first_row = top + i * block, end_row = std::min(first_row + block, front.padded_order());
    if (stores_panel && i == j && side == lower_side)
      store_panel(panel, panel.depth, first_row / kernels_.strip_rows,
                  static_cast<int>(divide_up(end_row, kernels_.strip_rows)));
    update_region(side, {first_row, end_row, std::max(top + j * block, panel.first_row),
                         std::min(top + (j + 1) * block, front.order())});
  });
  after_panel_(static_cast<double>(front.sides()) * panel.depth * left * left);
}

#define INSTANTIATE(T) template class FrontElimination<T>;
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
