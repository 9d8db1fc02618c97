#include "direct/determinant.hpp"

#include <numbers>

namespace spargo::detail {

std::complex<double> DeterminantProduct::normalised(std::complex<double> value) {
  if (value == 0.0) return value;
  const int exponent = std::ilogb(magnitude(value));
  exponent_ += exponent;
  return {std::ldexp(value.real(), -exponent), std::ldexp(value.imag(), -exponent)};
}

void DeterminantProduct::multiply(std::complex<double> factor) {
  product_ = normalised(times(product_, normalised(factor)));
}

void DeterminantProduct::divide_by(const Scales& scales) {
  for (std::size_t i = 0; i < scales.row.size(); ++i)
    exponent_ -= std::ilogb(scales.row[i] * scales.column[i]);
}

void DeterminantProduct::multiply_by_sign_of(std::span<const index_t> permutation) {
  std::vector<bool> is_seen(permutation.size());
  for (index_t first = 0; first < std::ssize(permutation); ++first) {
    if (is_seen[first]) continue;
    // A cycle is one swap fewer than its length.
    for (index_t k = permutation[first]; k != first; k = permutation[k]) {
      is_seen[k] = true;
      product_ = -product_;
    }
  }
}

LogDeterminant DeterminantProduct::result() const {
  if (product_ == 0.0) return {0, -HUGE_VAL};
  const double size = std::abs(product_);
  return {product_ / size, std::log(size) + static_cast<double>(exponent_) * std::numbers::ln2};
}

}  // namespace spargo::detail
