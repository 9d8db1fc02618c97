#pragma once

#include "krylov/krylov.hpp"
#include "sparse/renumbering.hpp"

namespace spargo::detail {

/// The method for an input whose A and M are in that numbering. Its residual, correction and row weights are
/// in the given one, so the driver sees nothing of it.
std::unique_ptr<KrylovMethod> make_renumbered(const MethodKind& kind, const MethodInput& input,
                                              RenumberingPtr numbering);

}  // namespace spargo::detail
