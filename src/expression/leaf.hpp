#pragma once

#include "expression/term.hpp"

#include <functional>
#include <string>
#include <vector>

namespace spargo::detail {

/// The entries that the host takes at a time. Every tile starts at a multiple of it.
inline constexpr int tile_size = 512;

/// Where in a program a leaf stands.
struct LeafSite {
  QueuePtr queue;
  Array input;
  Array stop;  ///< Where it has memory: work may be skipped once this is not zero.
  /// Room of the leaf's type, which no one else uses from `before` to the end of the pass.
  std::function<Array(offset_t size)> scratch;
};

/// A leaf that is ready to give its entries.
struct BoundLeaf {
  Step before;          ///< Optional work that must precede the pass.
  bool uneven = false;  ///< Whether entries differ much in their work.

  // For a device that compiles. The kernel file, after `defines`, must define
  // FUNCTION value_t LEAF(index_t row, IN(value_t) x, <parameters>).
  std::string_view file;
  std::string defines;
  std::vector<std::string> parameters;  ///< Their types. LEAF stands for the function's name.
  Arguments arguments;
  int loads = 1;  ///< Independent loads that one call has in flight.

  // For the host.
  std::function<void(offset_t first, int count, void* result)> tile;
  offset_t work = 0;
};

/// A map whose every entry may read all of its input, such as a matrix product.
class Leaf {
 public:
  virtual ~Leaf() = default;
  virtual const QueuePtr& queue() const = 0;
  virtual Type type() const = 0;
  virtual offset_t rows() const = 0;
  virtual offset_t cols() const = 0;
  virtual BoundLeaf bind(const LeafSite& site) const = 0;
};

}  // namespace spargo::detail
