// Shortest augmenting paths. An entry costs minus the logarithm of its scaled magnitude, so the scaling is
// the dual solution: no cost is negative, and that of a matched entry is 0.

#include "graph/matching.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {
namespace {

class Matcher {
 public:
  Matcher(const GraphView& pattern, std::span<const double> weights, Scaling& scaling)
      : pattern_(pattern),
        rows_(pattern.vertices()),
        weights_(weights),
        scaling_(scaling),
        column_of_(rows_, none),
        row_of_(rows_, none),
        reached_from_(rows_),
        distance_(rows_, HUGE_VAL),
        settled_(rows_) {}

  Matching run() {
    for (index_t row = 0; row < rows_; ++row) match_greedily(row);
    index_t unmatched_row = none;
    for (index_t row = 0; row < rows_; ++row) {
      if (column_of_[row] != none) continue;
      const bool is_matched = augment_from(row);
      if (!is_matched && unmatched_row == none) unmatched_row = row;
    }
    complete_permutation();
    return {column_of_, unmatched_row};
  }

 private:
  static constexpr index_t none = -1;

  /// An alternating path from an unmatched row to an unmatched column.
  struct Path {
    index_t end = none;
    double length = HUGE_VAL;
  };

  double cost(index_t row, offset_t k) const {
    return -(weights_[k] + scaling_.column[pattern_.target[k]]) - scaling_.row[row];
  }

  bool is_free(index_t column) const { return row_of_[column] == none; }

  /// Makes the row's largest entry 1, and matches it if its column is free. Of equal ones the diagonal wins.
  void match_greedily(index_t row) {
    double least = HUGE_VAL;
    index_t best = none;
    for (offset_t k = pattern_.start[row]; k < pattern_.start[row + 1]; ++k) {
      const index_t column = pattern_.target[k];
      const double own = cost(row, k);
      const bool holds_free_diagonal = best == row && is_free(row);
      const bool wins_as_equal = own == least && is_free(column) && !holds_free_diagonal;
      if (own < least || wins_as_equal) best = column;
      least = std::min(least, own);
    }
    if (least == HUGE_VAL) return;
    scaling_.row[row] += least;
    if (!is_free(best)) return;
    column_of_[row] = best;
    row_of_[best] = row;
  }

  /// Dijkstra's algorithm over the columns. It adds those that it reaches to reached_.
  Path shortest_path_from(index_t source) {
    nearest_.clear();
    tied_.clear();
    std::size_t next_tied = 0;
    Path shortest;
    double distance_of_row = 0;
    for (index_t row = source;;) {
      for (offset_t k = pattern_.start[row]; k < pattern_.start[row + 1]; ++k) {
        const index_t column = pattern_.target[k];
        const double length = distance_of_row + std::max(cost(row, k), 0.0);
        if (settled_[column] || length >= std::min(distance_[column], shortest.length)) continue;
        if (distance_[column] == HUGE_VAL) reached_.push_back(column);
        distance_[column] = length;
        reached_from_[column] = row;
        if (is_free(column)) {
          shortest = {column, length};
        } else if (length == distance_of_row) {
          tied_.push_back(column);
        } else {
          nearest_.emplace_back(length, column);
          std::ranges::push_heap(nearest_, std::greater());
        }
      }
      index_t column = next_tied < tied_.size() ? tied_[next_tied++] : none;
      for (; column == none && !nearest_.empty(); nearest_.pop_back()) {
        std::ranges::pop_heap(nearest_, std::greater());
        if (!settled_[nearest_.back().second]) column = nearest_.back().second;
      }
      if (column == none || distance_[column] >= shortest.length) return shortest;
      distance_of_row = distance_[column];
      settled_[column] = true;
      row = row_of_[column];
    }
  }

  /// Gives whether the row could be matched.
  bool augment_from(index_t source) {
    reached_.clear();
    const Path path = shortest_path_from(source);
    // What a failed search has reached leads to no free column, now or later, so it stays settled.
    if (path.end == none) return false;

    scaling_.row[source] += path.length;
    for (const index_t column : reached_) {
      if (settled_[column]) {
        scaling_.column[column] -= path.length - distance_[column];
        scaling_.row[row_of_[column]] += path.length - distance_[column];
      }
      settled_[column] = false;
      distance_[column] = HUGE_VAL;
    }
    // Each row of the path takes the column that it reached, and gives up the one that it had.
    for (index_t column = path.end; column != none;) {
      const index_t row = reached_from_[column];
      row_of_[column] = row;
      std::swap(column, column_of_[row]);
    }
    return true;
  }

  /// The rows that are left take the columns that are left, in order.
  void complete_permutation() {
    index_t column = 0;
    for (index_t row = 0; row < rows_; ++row) {
      if (column_of_[row] != none) continue;
      while (!is_free(column)) ++column;
      column_of_[row] = column++;
    }
  }

  GraphView pattern_;
  index_t rows_;
  std::span<const double> weights_;
  Scaling& scaling_;
  std::vector<index_t> column_of_, row_of_;

  // The state of a search, by column.
  std::vector<index_t> reached_from_;
  std::vector<double> distance_;
  std::vector<char> settled_;
  // Of the search at hand. Columns that are no further than the latest one skip the heap.
  std::vector<index_t> reached_, tied_;
  std::vector<std::pair<double, index_t>> nearest_;
};

}  // namespace

Matching maximum_weight_matching(const GraphView& pattern, std::span<const double> weights,
                                 Scaling& scaling) {
  return Matcher(pattern, weights, scaling).run();
}

}  // namespace spargo::detail
