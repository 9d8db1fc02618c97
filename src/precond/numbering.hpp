#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// PreconditionerKind::renumber for one that is the same in any numbering that keeps the nodes together.
RenumberingPtr renumber_by_nodes(const MatrixPtr& matrix, const Options& options);

/// The same preconditioner, for vectors in the given numbering.
Preconditioner in_given_numbering(Preconditioner built);

}  // namespace spargo::detail
