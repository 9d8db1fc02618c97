#pragma once

#include "direct/gpu/elimination.hpp"
#include "direct/scalar.hpp"

namespace spargo::detail {

/// A copy on the host of a device's panels, as the unit triangles of PivotSequence.
template <class T>
class PanelReader {
 public:
  PanelReader(const DevicePanels& factors, std::span<const index_t> pivot_row, std::span<const T> diagonal)
      : analysis_(*factors.analysis), diagonal_(diagonal), front_at_(analysis_.rows()) {
    final_position_[lower_side] = inverse_permutation(pivot_row);
    final_position_[upper_side] = identity_permutation(analysis_.rows());
    for (int side = 0; side < factors.sides(); ++side)
      panels_[side] = Buffer<T>(factors.panels(side).memory(), analysis_.schedule.panel_entries).to_host();
    parallel_tasks(analysis_.symbolic.fronts(), [&](offset_t f) {
      const DeviceFront& front = analysis_.schedule.fronts[f];
      std::fill_n(front_at_.begin() + front.first_pivot, front.pivots, static_cast<index_t>(f));
      for (int side = 0; side < factors.sides(); ++side)
        for (int block = 0; block < pivot_blocks(front); ++block) restore_triangle(side, front, block);
    });
  }

  template <class Visit>
  void read(int side, index_t position, const Visit& visit) const {
    const DeviceFront& front = analysis_.schedule.fronts[front_at_[position]];
    const int j = position - front.first_pivot,
              end_of_block = std::min((j / BLOCK + 1) * BLOCK, front.pivots);
    const T* const column = panels_[side].data() + front.panel + offset_t{j} * panel_lead(front);
    const T factor = side == upper_side ? reciprocal_or_zero(diagonal_[position]) : T(1);
    for (int i = j + 1; i < end_of_block; ++i) visit(front.first_pivot + i, column[i]);
    for (int i = end_of_block; i < front.pivots; ++i)
      visit(final_position_[side][front.first_pivot + i], column[i] * factor);
    const T* rest = column + dialect::padded_rows(front.pivots);
    for (const index_t p : analysis_.symbolic.rest[front_at_[position]])
      visit(final_position_[side][p], *rest++ * factor);
  }

 private:
  /// Inverts a diagonal block again, which leaves its rows in the order of their pivots.
  void restore_triangle(int side, const DeviceFront& front, int block) {
    const int size = block_size(front, block);
    const offset_t lead = panel_lead(front);
    const index_t first = front.first_pivot + BLOCK * block;
    T* const stored = panels_[side].data() + front.panel + tile_in_panel(front, block, block);
    std::vector<T> inverse(offset_t{size} * size);
    for (int j = 0; j < size; ++j)
      for (int i = 0; i < size; ++i)
        inverse[(final_position_[side][first + j] - first) * size + i] =
            stored[j * lead + i] *
            (side == upper_side && diagonal_[first + i] != T(0) ? diagonal_[first + i] : T(1));
    for (int j = 0; j < size; ++j) {
      T* const column = stored + j * lead;
      std::fill_n(column, size, T(0));
      column[j] = 1;
      for (int k = j; k < size; ++k)
        for (int i = k + 1; i < size; ++i) column[i] -= times(inverse[k * size + i], column[k]);
    }
  }

  const DeviceAnalysis& analysis_;
  std::span<const T> diagonal_;
  std::vector<index_t> front_at_;
  std::array<std::vector<index_t>, 2> final_position_;  ///< Of each that the analysis gave.
  std::array<std::vector<T>, 2> panels_;
};

}  // namespace spargo::detail
