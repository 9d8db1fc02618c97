#include "direct/frontal_solve.hpp"

namespace spargo::detail {
namespace {

/// A large front goes in panels, whose rows below the diagonal block are shared among the threads.
constexpr int solve_panel = 128, least_rows_to_share = 512;

template <class T>
void add_row(T* __restrict to, const T* __restrict from, int width) {
  for (int k = 0; k < width; ++k) to[k] += from[k];
}

}  // namespace

template <class T>
FrontalSolve<T>::FrontalSolve(const FrontalFactors<T>& factors, int columns)
    : factors_(factors),
      symbolic_(*factors.symbolic),
      width_(columns == 1 ? 1 : (columns + kernels_.vector_rows - 1) & -kernels_.vector_rows),
      team_(threads_for(factors.entries * (width_ + 3) / 64)),
      memory_(sizeof(T) * width_ * (offset_t{factors.rows()} + factors.first_slot.back())),
      x_(reinterpret_cast<T*>(memory_.data())),
      local_(team_.threads()) {}

template <class T>
T* FrontalSolve<T>::local_rows(int worker) {
  if (local_[worker].size() == 0) {
    const std::size_t count = std::size_t{1} * width_ * factors_.largest_front + 8;
    local_[worker] = Chunk(count * sizeof(T));
    if (width_ == 1) std::fill_n(reinterpret_cast<T*>(local_[worker].data()), count, T(0));
  }
  return reinterpret_cast<T*>(local_[worker].data());
}

template <class T>
void FrontalSolve<T>::forward_front(index_t front, int side, T* local) {
  const int pivots = factors_.pivots(front), order = factors_.order[front];
  const T* const* const columns = factors_.triangle(side).column.data() + factors_.first_pivot[front];
  T* const own = row(factors_.first_pivot[front]);
  T* const rest = std::copy_n(own, offset_t{pivots} * width_, local);
  std::fill_n(rest, offset_t{order - pivots} * width_, T(0));

  for (int left = 0; left < pivots; left += solve_panel) {
    const int right = std::min(left + solve_panel, pivots);
    const bool shares = order - right >= least_rows_to_share && right - left >= 32;
    kernels_.forward(columns, {left, shares ? right : order, left, right}, local, width_, width_);
    if (!shares) continue;
    // A turn ends with a vector, since the loop for one column writes whole ones.
    const int rows_in_turn = std::max<int>(divide_up(order - right, 2 * team_.threads()) + 7, 256) & -8;
    team_.for_each(divide_up(order - right, rows_in_turn), [&](offset_t turn) {
      const int top = right + static_cast<int>(turn) * rows_in_turn;
      kernels_.forward(columns, {top, std::min(top + rows_in_turn, order), left, right}, local, width_,
                       width_);
    });
  }

  std::copy(local, rest, own);
  const index_t* const place = factors_.triangle(side).rest[front];
  if (width_ == 1) {
    for (int i = 0; i < order - pivots; ++i) x_[place[i]] += rest[i];
  } else {
    for (int i = 0; i < order - pivots; ++i) add_row(row(place[i]), rest + offset_t{i} * width_, width_);
  }
}

template <class T>
void FrontalSolve<T>::backward_front(index_t front, int side, T* local) {
  const int pivots = factors_.pivots(front), order = factors_.order[front];
  if (pivots == 0) return;
  const T* const* const columns = factors_.triangle(side).column.data() + factors_.first_pivot[front];
  T* const own = row(factors_.first_pivot[front]);
  T* const rest = std::copy_n(own, offset_t{pivots} * width_, local);
  const index_t* const place = factors_.triangle(side).rest[front];
  if (width_ == 1) {
    for (int i = 0; i < order - pivots; ++i) rest[i] = x_[place[i]];
  } else {
    for (int i = 0; i < order - pivots; ++i) std::copy_n(row(place[i]), width_, rest + offset_t{i} * width_);
  }

  for (int left = (pivots - 1) / solve_panel * solve_panel; left >= 0; left -= solve_panel) {
    const int right = std::min(left + solve_panel, pivots);
    const bool shares = order - right >= least_rows_to_share && right - left >= 32;
    if (shares) {
      const int columns_in_turn = width_ == 1 ? 8 : team_.threads() > 4 ? 8 : 32;
      team_.for_each(divide_up(right - left, columns_in_turn), [&](offset_t turn) {
        const int first = left + static_cast<int>(turn) * columns_in_turn;
        kernels_.backward(columns, {right, order, first, std::min(first + columns_in_turn, right)}, local,
                          width_, width_);
      });
    }
    kernels_.backward(columns, {left, shares ? right : order, left, right}, local, width_, width_);
  }
  std::copy(local, rest, own);
}

template <class T>
void FrontalSolve<T>::forward(int side) {
  const index_t rows = factors_.rows();
  const auto& triangle = factors_.triangle(side);
  const Lists<index_t> child_tasks = members_of(symbolic_.parent_task, symbolic_.tasks.size());
  team_.run_upwards(symbolic_.parent_task, [&](index_t task, int worker) {
    std::fill(row(rows + factors_.first_slot[task]), row(rows + factors_.first_slot[task + 1]), T(0));
    for (const index_t child : child_tasks[task])
      for (index_t slot = factors_.first_slot[child]; slot < factors_.first_slot[child + 1]; ++slot)
        add_row(row(triangle.place_of_slot[slot]), row(rows + slot), width_);
    T* const local = local_rows(worker);
    for (const index_t front : symbolic_.tasks[task]) forward_front(front, side, local);
  });
}

template <class T>
void FrontalSolve<T>::backward(int side) {
  const auto& triangle = factors_.triangle(side);
  team_.run_downwards(symbolic_.parent_task, [&](index_t task, int worker) {
    for (index_t slot = factors_.first_slot[task]; slot < factors_.first_slot[task + 1]; ++slot)
      std::copy_n(row(triangle.position_of_slot[slot]), width_, row(factors_.rows() + slot));
    T* const local = local_rows(worker);
    const std::span<const index_t> fronts = symbolic_.tasks[task];
    for (auto front = fronts.rbegin(); front != fronts.rend(); ++front) backward_front(*front, side, local);
  });
}

template <class T>
void FrontalSolve<T>::divide(bool conjugates) {
  parallel_for(factors_.rows(), threads_for(offset_t{factors_.rows()} * width_ / 2), [&](offset_t position) {
    const auto p = static_cast<index_t>(position);
    if (factors_.pivot[p] == Pivot::second_of_two) return;
    T* const x = row(p);
    const T a = factors_.inverse_diagonal[p];
    if (factors_.pivot[p] != Pivot::first_of_two) {
      for (int k = 0; k < width_; ++k) x[k] = conjugated_if(conjugates, times(a, x[k]));
      return;
    }
    T* const y = row(p + 1);
    const T b = factors_.inverse_below_diagonal[p], c = factors_.inverse_diagonal[p + 1];
    for (int k = 0; k < width_; ++k) {
      const T first = times(a, x[k]) + times(conjugated_if(factors_.is_hermitian, b), y[k]);
      y[k] = conjugated_if(conjugates, times(b, x[k]) + times(c, y[k]));
      x[k] = conjugated_if(conjugates, first);
    }
  });
}

#define INSTANTIATE(T) template class FrontalSolve<T>;
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
