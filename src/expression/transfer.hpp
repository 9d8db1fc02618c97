#pragma once

#include <spargo/detail/transfer.hpp>

#include <complex>
#include <vector>

namespace spargo::detail {

/// The values on the host, widened.
std::vector<std::complex<double>> to_complex_host(const Array& array);

}  // namespace spargo::detail
