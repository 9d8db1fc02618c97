#pragma once

#include "dual/node.hpp"
#include "sparse/structure.hpp"

namespace spargo::detail {

/// y = A x with its tangents, A x' + A' x. One of A and x may have none. x and y are contiguous, and do not
/// overlap.
struct DualProduct {
  DualArray a, x, y;
  Block shape;             ///< Of a dense A.
  StructurePtr structure;  ///< Of a sparse one, which has tangents.
};

/// Where a dense matrix's rows are too few to occupy the device, its columns are cut into pieces. A piece's
/// part c of row i goes to out[piece * step + c * pitch + i].
struct Pieces {
  Pieces(const DualArray& y, offset_t columns, offset_t wanted, offset_t least);
  /// Into y.
  void add_up() const;

  DualArray y;
  offset_t size, count;
  Array out = y.value;
  offset_t pitch = y.pitch, step = 0;
};

void multiply_on_host(const DualProduct& product);
void multiply_on_device(const DualProduct& product);

}  // namespace spargo::detail
