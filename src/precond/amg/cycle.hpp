#pragma once

#include "precond/amg/smoother.hpp"

namespace spargo::detail {

/// A level as the cycle uses it, all in the cycle's type. A Hermitian cycle takes only plain products.
struct CycleLevel {
  OperatorPtr matrix;
  LevelSmoother smoother;
  OperatorPtr prolongator = nullptr, restrictor = nullptr;  ///< Null where no level follows.
};

struct Cycle {
  std::vector<CycleLevel> levels;
  /// An approximate inverse of one more level, in any precision. Without it the last one is only smoothed.
  OperatorPtr coarse_solver;
  Type type;
  bool is_hermitian;
  double weight = 1;  ///< Of each coarse correction.
};

/// One V-cycle from a zero guess, for vectors that suit that matrix.
OperatorPtr v_cycle(const LinearOperator& matrix, Cycle cycle);

}  // namespace spargo::detail
