#pragma once

#include <spargo/options.hpp>

#include "vector/linear_operator.hpp"

namespace spargo::detail {

/// The vectors that the options declare A to map to zero.
class NullSpace {
 public:
  NullSpace() = default;
  /// Throws where they depend on each other, or where a sparse A does not map them to zero.
  NullSpace(const LinearOperator& matrix, const LinearOperator& reduced, const Options& options);

  bool empty() const { return basis_.cols == 0; }

  /// Takes from x the part that the operator in that mode is known to ignore.
  void remove_from_solution(Mode mode, const Array& x) const {
    if (hermitian_ || mode == Mode::plain) remove(mode, x);
  }
  /// Takes from r the part that no x is known to change, and gives its norm.
  double remove_from_residual(Mode mode, const Array& r) const;

 private:
  /// Gives the sizes of the parts, unless there are no vectors.
  Array remove(Mode mode, const Array& x) const;

  Block basis_;  // Orthonormal.
  bool hermitian_ = false;
};

}  // namespace spargo::detail
