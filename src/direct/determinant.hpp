#pragma once

#include "direct/host_matrix.hpp"

namespace spargo::detail {

/// It is sign · exp(log_abs).
struct LogDeterminant {
  std::complex<double> sign = 1;
  double log_abs = 0;
};

/// A product that neither overflows nor underflows.
class DeterminantProduct {
 public:
  void multiply(std::complex<double> factor);
  void divide_by(const Scales& scales);
  void multiply_by_sign_of(std::span<const index_t> permutation);
  LogDeterminant result() const;

 private:
  std::complex<double> normalised(std::complex<double> value);

  std::complex<double> product_ = 1;
  offset_t exponent_ = 0;
};

}  // namespace spargo::detail
