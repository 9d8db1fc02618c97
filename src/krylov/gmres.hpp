#pragma once

#include "krylov/krylov.hpp"

namespace spargo::detail {

/// With that many iterations between restarts, whatever the options say.
std::unique_ptr<KrylovMethod> make_gmres(const MethodInput& input, int restart);

}  // namespace spargo::detail
