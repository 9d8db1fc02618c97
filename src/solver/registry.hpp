#pragma once

#include "krylov/krylov.hpp"
#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// These throw for a value that is no enumerator. `automatic` and `custom` have only a name.
MethodKind kind_of(Method method);
PreconditionerKind kind_of(Precond precond);

/// All that have a file, in the order of their enumerators.
std::span<const Method> registered_methods();
std::span<const Precond> registered_preconditioners();

Choice method_choice(Method& method);
Choice precond_choice(Precond& precond);

/// What makes M for that pair: a direct method's factorisation, or else the preconditioner.
PreconditionerKind kind_of_inverse(Method method, Precond precond);

}  // namespace spargo::detail
