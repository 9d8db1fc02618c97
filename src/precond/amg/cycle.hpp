#pragma once

#include "precond/polynomial.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

/// A level as the cycle uses it, all in one type. A Hermitian cycle takes only plain products.
struct CycleLevel {
  OperatorPtr matrix;
  Array inverse;  ///< Of the smoother's diagonal.
  Polynomial smoother;
  OperatorPtr prolongator = nullptr, restrictor = nullptr;  ///< Null on the last level.
};

/// One V-cycle from a zero guess, for vectors of `type`. `coarsest` is the dense inverse of one more level;
/// with no memory the last one is only smoothed.
OperatorPtr v_cycle(const LinearOperator& matrix, std::vector<CycleLevel> levels, Block coarsest,
                    bool hermitian);

/// A generalised inverse of a matrix that one rank holds, found on the host and sent back in `type`. A pivot
/// under negligible_share times its `scale` counts as zero.
Block dense_inverse(const Stored& matrix, const Array& scale, Type type);

/// What is left of a diagonal entry, over its scale, where the Galerkin products should have given 0.
inline double negligible_share(Type type) { return is_double(type) ? 1e-12 : 5e-7; }

}  // namespace spargo::detail
