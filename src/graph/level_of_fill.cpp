// A nonzero of A has level 0. Eliminating (i, p) with (p, j) fills (i, j), at 1 more than the sum of their
// levels.

#include "graph/level_of_fill.hpp"

#include "device/host_memory.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace spargo::detail {

Graph with_fill(const GraphView& pattern, int levels) {
  constexpr std::uint8_t absent = 255;
  constexpr double bytes_per_nonzero = 32;  // Of the pattern here, and of the factors that will follow.
  const index_t rows = pattern.vertices();
  Graph filled;
  std::vector<std::uint8_t> level_of_nonzero;
  std::vector<offset_t> diagonal(rows);

  // The row at hand: the level of each column, and the columns left of the diagonal and from it on.
  std::vector<std::uint8_t> level_in_row(rows, absent);
  std::priority_queue<index_t, std::vector<index_t>, std::greater<>> left;
  std::vector<index_t> right;

  for (index_t row = 0; row < rows; ++row) {
    const auto add_to_row = [&](index_t column, int level) {
      if (level_in_row[column] == absent && column < row) left.push(column);
      if (level_in_row[column] == absent && column >= row) right.push_back(column);
      level_in_row[column] = static_cast<std::uint8_t>(std::min<int>(level_in_row[column], level));
    };
    const auto store = [&](index_t column) {
      filled.target.push_back(column);
      level_of_nonzero.push_back(std::exchange(level_in_row[column], absent));
    };

    for (const index_t column : pattern.neighbours(row)) add_to_row(column, 0);
    while (!left.empty()) {
      const index_t pivot = left.top();
      const int level_of_multiplier = level_in_row[pivot];
      left.pop();
      store(pivot);
      if (level_of_multiplier >= levels) continue;
      for (offset_t k = diagonal[pivot] + 1; k < filled.start[pivot + 1]; ++k) {
        const int level = level_of_multiplier + level_of_nonzero[k] + 1;
        if (level <= levels) add_to_row(filled.target[k], level);
      }
    }
    diagonal[row] = std::ssize(filled.target);
    std::ranges::sort(right);
    for (const index_t column : right) store(column);
    right.clear();
    filled.start.push_back(std::ssize(filled.target));
    if (row % 64 == 0)
      check_host_memory("ILU(k)", bytes_per_nonzero * static_cast<double>(filled.start.back()));
  }
  return filled;
}

}  // namespace spargo::detail
