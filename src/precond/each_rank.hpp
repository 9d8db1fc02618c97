#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// What `build` makes of each rank's own diagonal block, as one preconditioner for the whole. It fails on all
/// ranks where it fails on one.
Preconditioner on_each_rank(const SparseOperator& matrix,
                            const std::function<Preconditioner(const MatrixPtr&)>& build);

}  // namespace spargo::detail
