#pragma once

#include <spargo/error.hpp>

#include "precond/preconditioner.hpp"

namespace spargo::detail {

using LocalBuild = std::function<Preconditioner(const MatrixPtr&)>;

/// What `build` makes of each rank's own diagonal block, as one preconditioner for the whole. It fails on all
/// ranks where it fails on one. With `may_not_fit`, a lack of memory on a rank is such a failure.
Preconditioner on_each_rank(const SplitPtr& split, const MatrixPtr& block, const LocalBuild& build,
                            bool may_not_fit);
inline Preconditioner on_each_rank(const SparseOperator& matrix, const LocalBuild& build) {
  return on_each_rank(matrix.height().split, matrix.own_block(), build, false);
}

/// The same for all of the matrix, which one rank gets.
Preconditioner on_one_rank(const SparseOperator& matrix, const LocalBuild& build, bool may_not_fit);

/// For a plan that is passed over.
Preconditioner lacks_memory(const OutOfMemory& error);

}  // namespace spargo::detail
