#pragma once

#include "expression/term.hpp"

namespace spargo::detail {

/// A reduction on the host. Each tile leaves a state, and those are merged in a tree that depends on their
/// number alone, so the bits depend on neither the threads nor the SIMD level.
struct Reducer {
  std::size_t state_size;
  void (*tile)(int count, offset_t first, void* state, const void* a, const void* b);
  /// `length` is the vector's.
  void (*finish)(const void* states, offset_t tiles, offset_t length, void* result);
  /// The part of the tree that `tile` is given as a and b. It does the rest on the way.
  const Term* inputs[2];
  /// For a sum or a norm: as `tile` for each column, from the interleaved values of the whole tree. The
  /// columns' states are `pitch` states apart.
  void (*panel_tile)(int rows, int columns, void* state, offset_t pitch, const void* values) = nullptr;
};

Reducer reducer_for(Reduction reduction, const Term& value);

}  // namespace spargo::detail
