#pragma once

// As scaling.hpp, for a matrix in double precision on a device.

#include "direct/gpu/elimination.hpp"

namespace spargo::detail {

DeviceScales scales_for_diagonal(const Array& diagonal);
/// `start` may be null.
DeviceScales equilibrated(const Matrix& matrix, bool keeps_symmetry, const DeviceScales* start);

}  // namespace spargo::detail
