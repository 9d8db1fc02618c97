#pragma once

#include "krylov/krylov.hpp"

namespace spargo::detail {

/// With that many iterations between restarts, whatever the options say.
std::unique_ptr<KrylovMethod> make_gmres(const MethodInput& input, int restart);

/// The most that it holds for a column: two bases where it is flexible, and the shorter ones that they grow
/// from.
inline int gmres_vectors(int restart) { return 5 * restart / 2 + 8; }

}  // namespace spargo::detail
