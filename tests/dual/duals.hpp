#pragma once

#include "support.hpp"

namespace spargo::test {

/// Dual numbers on the host: the values, and then each tangent.
using Parts = std::vector<Values>;

inline Parts random_parts(std::size_t size, int tangents, bool complex, std::mt19937& random) {
  Parts parts(1 + tangents);
  for (Values& part : parts) part = random_values(size, complex, random);
  return parts;
}

template <class T>
DualVector<T> dual_vector(const Device& device, const Parts& parts) {
  DualVector<T> x(Vector<T>(device, narrowed<T>(parts[0])), static_cast<int>(parts.size()) - 1);
  for (int k = 0; k < x.tangents(); ++k) x.tangent(k) = Vector<T>(device, narrowed<T>(parts[1 + k]));
  return x;
}

template <class T>
Parts parts_of(const DualVector<T>& x) {
  Parts parts = {widened(Vector<T>(x.value()))};
  for (int k = 0; k < x.tangents(); ++k) parts.push_back(widened(Vector<T>(x.tangent(k))));
  return parts;
}

template <detail::forward::DualNumber X>
Values parts_of(const X& x) {
  Values parts = {Complex(x.value())};
  for (int k = 0; k < x.tangents(); ++k) parts.emplace_back(x.tangent(k));
  return parts;
}

inline testing::AssertionResult all_near(const Parts& found, const Parts& wanted, double tolerance) {
  if (found.size() != wanted.size()) return testing::AssertionFailure() << found.size() << " parts";
  for (std::size_t c = 0; c < found.size(); ++c)
    if (auto result = near(found[c], wanted[c], tolerance); !result) return result << " in part " << c;
  return testing::AssertionSuccess();
}

}  // namespace spargo::test
