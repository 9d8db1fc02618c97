#pragma once

#include "core/task_team.hpp"
#include "direct/pivoting.hpp"

namespace spargo::detail {

/// The partial factorisation of a front, by one thread with the help of any that are idle. It keeps its
/// workspace from one front to the next.
template <class T>
class FrontElimination {
 public:
  /// after_panel(operations) is called now and then.
  FrontElimination(TaskTeam& team, std::function<void(double)> after_panel)
      : team_(team), after_panel_(std::move(after_panel)) {}

  /// Eliminates all fully summed rows but at most `most_delays`, and updates the contribution block. Cholesky
  /// stops at a pivot that is not positive, and leaves the front of no use. Gives whether any pivot was
  /// forced.
  bool eliminate(Front<T>& front, const PivotRule& rule, int most_delays);
  std::span<const Pivot> pivots() const { return pivoting_.pivots(); }

 private:
  /// Some pivots in a row, and the packed strips of their rows and columns from `first_row` down.
  struct Panel {
    int first, depth, first_row;
  };

  void eliminate_in_panels();
  int eliminate_panel(int end);
  void save_block(int first, int end);
  void restore_block(int first, int kept, int end);
  int solve_below_block(const Panel& panel);
  void store_panel(const Panel& panel, int depth, int first, int end);
  void update_by_pivots(int first, int end, int first_column);
  void update(const Panel& panel, bool stores_panel);

  void prepare_diagonal(const Panel& panel, bool inverted);
  void prepare_triangles(const Panel& panel);
  void reserve_strips(const Panel& panel);
  T* strip(int operand, const Panel& panel, int number);
  int first_strip(const Panel& panel) const { return panel.first_row / kernels_.strip_rows; }
  int end_strip() const { return static_cast<int>(divide_up(front_->order(), kernels_.strip_rows)); }
  template <class Body>
  void for_each_run_of_strips(const Panel& panel, const Body& body);

  TaskTeam& team_;
  std::function<void(double)> after_panel_;
  const DenseKernels<T>& kernels_ = dense_kernels<T>();
  Front<T>* front_ = nullptr;
  PivotRule rule_ = {};
  int panel_width_ = 0;
  Pivoting<T> pivoting_;

  HostVector<T> saved_block_;
  std::array<HostVector<T>, 2> triangle_;
  HostVector<Combination<T>> diagonal_;
  /// The strips of L; and those of L D, or of Uᵀ.
  std::array<Chunk, 2> strips_;
};

}  // namespace spargo::detail
