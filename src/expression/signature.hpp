#pragma once

#include "expression/pass.hpp"

#include <string>

namespace spargo::detail {

/// What a pass's kernel takes, and a key that two passes share only if one kernel serves both. Sizes,
/// offsets, strides and numbers are arguments, so the key depends only on the trees, on which operands are
/// the same, on which are contiguous, and on whether the pass fills the device.
struct Signature {
  Signature(const Pass& pass, const Capabilities& can);

  std::size_t index_of(const Array& array) const;

  std::vector<const Array*> arrays;
  std::vector<const Node*> constants, leaves;
  std::string key;
  int depth = 1;  ///< Entries that a thread has in flight.
  int group_size = 0, groups_per_unit = 0;
  bool reduces = false;

 private:
  void add(const Array& array);
  void add(const Node& node);
};

/// The kernel's source, without the prelude. Its parameters follow the signature's lists in order.
std::string generate_source(const Pass& pass, const Signature& signature);

}  // namespace spargo::detail
