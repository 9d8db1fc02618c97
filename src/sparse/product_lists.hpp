#pragma once

// What the sparse products on the host share.

#include "core/threads.hpp"
#include "sparse/structure.hpp"

#include <algorithm>
#include <utility>

namespace spargo::detail {

struct Positions {
  explicit Positions(const Structure& structure)
      : start(structure.row_start().data()),
        column(structure.column().data()),
        entries(structure.entries()) {}
  /// Of one row.
  Positions(const offset_t* bounds, const index_t* columns)
      : start(bounds), column(columns), entries(bounds[1]) {}

  const offset_t* start;
  const index_t* column;
  offset_t entries;
};

inline offset_t band_size(offset_t rows, int threads) {
  return std::clamp<offset_t>(rows / (offset_t{64} * threads), 1, 1024);
}

/// Calls body(begin, end, thread) for all rows.
template <class Body>
void for_each_band(offset_t rows, int threads, const Body& body) {
  const offset_t band = band_size(rows, threads);
  TurnCounter bands(divide_up(rows, band), 1);
  parallel_parts(threads, [&](int thread) {
    bands.take_turns([&](offset_t k) { body(k * band, std::min(rows, (k + 1) * band), thread); });
  });
}

inline constexpr int list_size = 512, widest = 16;

/// For the products of one row: copy(k, from, to, count) lists B's entries from `from` at place `to`, for A's
/// entry k, and may list too many. take(count) gets each full list, and the last.
template <int width, class Copy, class Take>
void for_each_list(Positions a, Positions b, offset_t row, const Copy& copy, const Take& take) {
  offset_t listed = 0;
  for (offset_t k = a.start[row], last = a.start[row + 1]; k < last; ++k) {
    offset_t from = b.start[a.column[k]];
    const offset_t stop = b.start[a.column[k] + 1];
    do {
      from + width <= b.entries ? copy(k, from, listed, width) : copy(k, from, listed, stop - from);
      listed += std::min<offset_t>(width, stop - from);
      if (listed >= list_size) take(std::exchange(listed, 0));
    } while ((from += width) < stop);
  }
  take(listed);
}

/// For distinct columns, with space for `widest` more. A column's place is the number of smaller ones.
inline void store_sorted(index_t* found, offset_t count, index_t* sorted) {
  if (count > 1024) {
    std::sort(found, found + count);
    std::copy_n(found, count, sorted);
    return;
  }
  for (offset_t first = 0; first < count; first += widest) {
    index_t place[widest] = {};
    for (offset_t k = 0; k < count; ++k) {
#pragma omp simd
      for (int lane = 0; lane < widest; ++lane) place[lane] += found[k] < found[first + lane];
    }
    for (offset_t k = first; k < std::min(count, first + widest); ++k) sorted[place[k - first]] = found[k];
  }
}

}  // namespace spargo::detail
