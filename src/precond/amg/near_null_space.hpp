#pragma once

#include <spargo/options.hpp>

#include "precond/amg/prolongator.hpp"

namespace spargo::detail {

/// The most near-null vectors, and so the most rows of a node.
inline constexpr int most_modes = 32;

/// The finest level's: the caller's vectors, the rigid-body modes of the coordinates, a declared null space,
/// or a constant for each unknown of a node. Throws where the options do not fit the matrix.
NearNullSpace near_null_space(const SparseOperator& matrix, const Array& diagonal, const Options& options,
                              const Renumbering* numbering);

}  // namespace spargo::detail
