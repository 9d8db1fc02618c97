#pragma once

// Between separate vectors and the panels that operators and methods work on.

#include "expression/program.hpp"
#include "vector/block.hpp"

#include <bit>
#include <span>

namespace spargo::detail {

/// The columns of the narrowest panel that holds so many.
inline int panel_for(std::size_t count) { return static_cast<int>(std::bit_ceil(count)); }

/// Calls visit(first, count) for runs of the columns that each fill over two thirds of a panel. None is
/// longer than `most`, a power of two.
template <class Visit>
void for_each_panel(offset_t columns, int most, const Visit& visit) {
  for (offset_t first = 0; first < columns;) {
    int count = static_cast<int>(std::min<offset_t>(most, columns - first));
    if (3 * count <= 2 * panel_for(count)) count = panel_for(count) / 2;
    visit(first, count);
    first += count;
  }
}

std::vector<Array> separate_columns(const Block& block);

/// The vectors as a panel to be read, whose further columns repeat the first. It is a view where they are
/// evenly spaced in memory.
Array joined(std::span<const Array> vectors, int columns);
/// The same, interleaved.
Array interleaved(std::span<const Array> vectors, int columns);
/// Copies the panel's first columns to the vectors.
void scatter_columns(std::span<const Array> vectors, const Array& panel);

}  // namespace spargo::detail
