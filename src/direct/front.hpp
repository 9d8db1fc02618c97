#pragma once

#include "direct/arena.hpp"
#include "direct/dense/kernels.hpp"
#include "direct/scalar.hpp"
#include "direct/symbolic.hpp"

#include <utility>

namespace spargo::detail {

/// The columns of a large front are assembled and stored in stages, between which memory changes hands.
inline constexpr int columns_in_turn = 32;
inline int columns_in_stage(int threads) { return 4 * columns_in_turn * std::max(threads, 2); }

/// A frontal matrix, in the layout of dense/kernels.hpp. Its first rows and columns are fully summed: those
/// that its children have delayed, and then its own. Elimination leaves L and U in the columns of the pivots,
/// and after them the contribution block.
template <class T>
class Front {
 public:
  /// The entries and the labels are not initialised, and no column has memory yet.
  Front(int sides, int order, int fully_summed, FrontMemory& memory)
      : sides_(sides), order_(order), fully_summed_(fully_summed) {
    const int vector = dense_kernels<T>().vector_rows;
    padded_order_ = (order + vector - 1) & -vector;
    const std::size_t table_bytes =
        (std::size_t{1} * sides * order * (sizeof(T*) + sizeof(index_t)) + 63) & ~std::size_t{63};
    bytes_left_ = std::size_t{1} * sides * padded_order_ * (padded_order_ + vector) / 2 * sizeof(T);
    head_ = memory.take(table_bytes, table_bytes + bytes_left_);
    columns_ = reinterpret_cast<T**>(head_.data());
    labels_ = reinterpret_cast<index_t*>(columns_ + sides * order);
    next_ = head_.data() + table_bytes;
    end_ = head_.data() + head_.size();
  }

  /// Gives memory to the columns before that one. A large front grows as its children shrink.
  void grow_to(int end_column, FrontMemory& memory) {
    const int vector = dense_kernels<T>().vector_rows;
    for (int j = std::exchange(placed_columns_, end_column); j < end_column; ++j) {
      const int first_row = j & -vector;
      const std::size_t bytes = (padded_order_ - first_row) * sizeof(T);
      if (next_ + sides_ * bytes > end_) {
        Chunk& chunk = tail_.emplace_back(j, memory.take(sides_ * bytes, bytes_left_)).second;
        next_ = chunk.data();
        end_ = next_ + chunk.size();
      }
      for (int side = 0; side < sides_; ++side, next_ += bytes, bytes_left_ -= bytes)
        columns_[side * order_ + j] = reinterpret_cast<T*>(next_) - first_row;
    }
  }

  int sides() const { return sides_; }
  int order() const { return order_; }
  int padded_order() const { return padded_order_; }
  int fully_summed() const { return fully_summed_; }
  /// Whether all columns lie end to end, with the two sides' in turn.
  bool is_contiguous() const { return tail_.empty(); }
  T* const* columns(int side) const { return columns_ + side * order_; }
  /// The positions that the analysis gave to its rows, for the lower side, or to its columns.
  index_t* labels(int side) const { return labels_ + side * order_; }
  /// Entry (i, j) of a front with two sides.
  T& at(int i, int j) const { return i >= j ? columns(lower_side)[j][i] : columns(upper_side)[i][j]; }

  /// Gives back the chunks that hold only columns before that one, but for the first, which has the labels.
  void release_before(int column, FrontMemory& memory) {
    for (std::size_t k = 0; k + 1 < tail_.size() && tail_[k + 1].first <= column; ++k)
      memory.give(std::exchange(tail_[k].second, {}));
  }

  void release(FrontMemory& memory) {
    memory.give(std::move(head_));
    for (auto& [column, chunk] : tail_)
      if (chunk.size() > 0) memory.give(std::move(chunk));
  }

  int eliminated = 0;

 private:
  int sides_, order_, fully_summed_, padded_order_;
  int placed_columns_ = 0;
  std::size_t bytes_left_;
  std::byte *next_, *end_;
  T** columns_;
  index_t* labels_;
  Chunk head_;
  std::vector<std::pair<int, Chunk>> tail_;  ///< With the first column of each.
};

}  // namespace spargo::detail
