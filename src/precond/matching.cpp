#include "precond/matching.hpp"

#include <cmath>
#include <queue>

namespace spargo::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Shortest augmenting paths. An entry costs minus the logarithm of its scaled size, so the scaling is the
/// dual solution: no cost is negative, and a matched entry's is 0.
class Matcher {
 public:
  Matcher(const Structure& structure, std::span<const double> sizes, Scaling& scaling)
      : rows_(structure.rows()),
        start_(structure.row_start().data()),
        column_(structure.column().data()),
        sizes_(sizes),
        scaling_(scaling),
        column_of_(rows_, -1),
        row_of_(rows_, -1),
        reached_from_(rows_),
        distance_(rows_, infinity),
        settled_(rows_) {}

  Matching run() {
    for (index_t row = 0; row < rows_; ++row) take_largest(row);
    index_t failed = -1;
    for (index_t row = 0; row < rows_; ++row)
      if (column_of_[row] < 0 && !augment(row) && failed < 0) failed = row;
    for (index_t row = 0, spare = 0; row < rows_; ++row) {
      if (column_of_[row] >= 0) continue;
      while (row_of_[spare] >= 0) ++spare;
      column_of_[row] = spare++;
    }
    return {column_of_, failed};
  }

 private:
  double cost(index_t row, offset_t k) const {
    return -(sizes_[k] + scaling_.column[column_[k]]) - scaling_.row[row];
  }

  /// Makes the row's largest entry 1, and matches it if its column is free. The diagonal wins a tie.
  void take_largest(index_t row) {
    double least = infinity;
    index_t best = -1;
    for (offset_t k = start_[row]; k < start_[row + 1]; ++k) {
      const double own = cost(row, k);
      if (own < least || (own == least && row_of_[column_[k]] < 0 && (best != row || row_of_[row] >= 0)))
        best = column_[k];
      least = std::min(least, own);
    }
    if (least == infinity) return;
    scaling_.row[row] += least;
    if (row_of_[best] < 0) row_of_[column_of_[row] = best] = row;
  }

  bool augment(index_t root) {
    using Candidate = std::pair<double, index_t>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> nearest;
    std::vector<index_t> seen;
    double so_far = 0, shortest = infinity;
    index_t end = -1;
    for (index_t row = root;;) {
      for (offset_t k = start_[row]; k < start_[row + 1]; ++k) {
        const index_t j = column_[k];
        const double length = so_far + std::max(cost(row, k), 0.0);
        if (settled_[j] || length >= std::min(distance_[j], shortest)) continue;
        if (distance_[j] == infinity) seen.push_back(j);
        distance_[j] = length;
        reached_from_[j] = row;
        row_of_[j] >= 0 ? nearest.emplace(length, j) : void(std::tie(shortest, end) = std::pair(length, j));
      }
      while (!nearest.empty() && settled_[nearest.top().second]) nearest.pop();
      if (nearest.empty() || nearest.top().first >= shortest) break;
      so_far = nearest.top().first;
      settled_[nearest.top().second] = true;
      row = row_of_[nearest.top().second];
    }
    // What a failed search reached leads to no free column, now or later, so it stays settled.
    if (end < 0) return false;

    scaling_.row[root] += shortest;
    for (const index_t j : seen) {
      if (settled_[j]) {
        scaling_.column[j] -= shortest - distance_[j];
        scaling_.row[row_of_[j]] += shortest - distance_[j];
      }
      settled_[j] = false;
      distance_[j] = infinity;
    }
    while (end >= 0) {
      row_of_[end] = reached_from_[end];
      std::swap(end, column_of_[row_of_[end]]);
    }
    return true;
  }

  index_t rows_;
  const offset_t* start_;
  const index_t* column_;
  std::span<const double> sizes_;
  Scaling& scaling_;
  std::vector<index_t> column_of_, row_of_, reached_from_;
  std::vector<double> distance_;
  std::vector<bool> settled_;
};

}  // namespace

Scaling equilibrate(const Structure& structure, std::span<const double> sizes) {
  const index_t rows = structure.rows();
  const offset_t* start = structure.row_start().data();
  Scaling scaling{std::vector<double>(rows), std::vector<double>(rows)};
  for (int round = 0; round < 6; ++round) {
    Scaling largest{std::vector(rows, -infinity), std::vector(rows, -infinity)};
    for (index_t i = 0; i < rows; ++i) {
      for (offset_t k = start[i]; k < start[i + 1]; ++k) {
        const index_t j = structure.column().data()[k];
        const double size = sizes[k] + (scaling.row[i] + scaling.column[j]);
        largest.row[i] = std::max(largest.row[i], size);
        largest.column[j] = std::max(largest.column[j], size);
      }
    }
    for (index_t i = 0; i < rows; ++i) {
      if (largest.row[i] > -infinity) scaling.row[i] -= largest.row[i] / 2;
      if (largest.column[i] > -infinity) scaling.column[i] -= largest.column[i] / 2;
    }
  }
  return scaling;
}

Matching match(const Structure& structure, std::span<const double> sizes, Scaling& scaling) {
  return Matcher(structure, sizes, scaling).run();
}

}  // namespace spargo::detail
