#pragma once

#include <spargo/types.hpp>

#include "sparse/structure.hpp"

namespace spargo::detail {

/// The entries of a square structure on one side of its diagonal, as the rows that each row depends on.
struct Dependencies {
  Dependencies(const Structure& structure, Triangle triangle);

  const QueuePtr& queue() const { return row_start.queue(); }

  int upper;  ///< 1 where rows depend on later ones.
  index_t rows;
  Buffer<offset_t> row_start;
  Buffer<index_t> column;
  Buffer<offset_t> first;  ///< Row i has length[i] of them, from entry first[i].
  Buffer<int> length;
};

/// A row's level is 1 more than the highest among the rows it depends on, and 1 where there are none. The
/// rows of one level are a level set, and can be solved side by side.
struct Levels {
  Buffer<int> of_row;  ///< With some room to spare.
  int count = 0;
};

Levels find_levels(const Structure& structure, const Dependencies& dependencies);

}  // namespace spargo::detail
