#pragma once

#include <spargo/detail/dual_term.hpp>

#include "expression/program.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

/// Plain formulas for the value and for each tangent. A constant's tangents are empty Terms.
struct Parts {
  Term value;
  std::function<Term(int k)> tangent = [](int) { return Term(); };
};

struct DualNode {
  Term value;  ///< As it would be with no tangents.
  int count = 0;
  /// Runs the products that the parts need, and adds to the program what they share.
  std::function<Parts(Program&)> prepare;
  std::optional<DualArray> array = {};  ///< Where it only reads one.
  /// For a product: stores it at once in contiguous parts, unless it has to read those. Gives whether it did.
  std::function<bool(const DualArray& target)> store = nullptr;
};

DualTerm made(DualNode node);

/// None means a constant. Throws where they differ otherwise.
int common_count(int a, int b);

/// Not initialised. A size of Node::uniform gives a scalar.
DualArray allocate_duals(const QueuePtr& queue, Type type, const Extent& extent, int count);
DualArray zero_duals(const QueuePtr& queue, Type type, const Extent& extent, int count);
/// The formula's own array where that is contiguous, else a new one.
DualArray in_memory(const QueuePtr& queue, const DualTerm& value);
/// Parts from `first` on, where 0 is the value, as the columns of a block. The array is contiguous.
Block parts_of(const DualArray& array, int first, int count);

}  // namespace spargo::detail
