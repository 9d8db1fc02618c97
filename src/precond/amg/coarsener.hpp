#pragma once

#include "precond/amg/prolongator.hpp"

namespace spargo::detail {

/// The level at hand.
struct Stage {
  StoredPtr matrix;
  Array diagonal;
  NearNullSpace modes;
  Array inverse = {};  ///< Of the diagonal.
  double omega = 0;    ///< The weight that smooths its prolongator.
};

/// What holds for all levels.
struct CoarseningRules {
  bool hermitian;
  double share;  ///< Of a row's strongest entry, for another to count.

  std::size_t value_size;  ///< In the cycle.
};

/// The step from one level to the next, without its numbers. Across ranks only the first two are kept.
struct Coarsening {
  Aggregates aggregates;
  StructurePtr tentative = nullptr;
  StructurePtr smoother = nullptr;  ///< Null where the tentative prolongator is used as it is.
  StructurePtr prolongator = nullptr, half_product = nullptr, coarse = nullptr;
};

struct Transfers {
  StoredPtr prolongator, restrictor;
  StoredPtr handover = nullptr;  ///< Follows the restrictor where the next level lies on fewer ranks.
};

/// A distributed matrix is its own Coarsener.
class Coarsener {
 public:
  virtual ~Coarsener() = default;
  /// Nothing where the level would hardly shrink.
  virtual std::optional<Coarsening> plan(const Stage& stage, const CoarseningRules& rules) const = 0;
  /// Makes the next level the one at hand.
  virtual Transfers descend(const Coarsening& step, Stage& stage, const CoarseningRules& rules) const = 0;
};

const Coarsener& local_coarsener();

inline bool shrinks(offset_t rows, offset_t coarse_rows) {
  return coarse_rows > 0 && 10 * coarse_rows <= 9 * rows;
}
/// Whether the Galerkin products with this prolongator cost no more than a few times the matrix's entries.
bool is_affordable(const Structure& prolongator, offset_t entries, int modes);

}  // namespace spargo::detail
