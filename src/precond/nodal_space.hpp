#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// The auxiliary problems of `ams`: one on the nodes for the gradients, and one for each axis. Each has a map
/// from the nodes to the edges.
class NodalSpace {
 public:
  virtual ~NodalSpace() = default;
  /// The maps side by side.
  virtual SparseOperatorPtr interpolation() const = 0;
  /// The block diagonal matrix of their Galerkin products.
  virtual SparseOperatorPtr galerkin(const SparseOperator& matrix) const = 0;
};

/// These throw where the options do not fit the matrix.
std::unique_ptr<const NodalSpace> local_nodal_space(const PreconditionerInput& input);
std::unique_ptr<const NodalSpace> split_nodal_space(const PreconditionerInput& input);

// What both have in common.

/// Without its zeros. `first_row` is for the message.
MatrixPtr checked_gradient(MatrixPtr gradient, offset_t first_row);
/// The values of the interpolation along an axis, from how far each edge runs along it.
Array values_along_axis(const Array& along);
/// The matrices, which are on one structure with two entries in each row, side by side.
MatrixPtr side_by_side(const std::vector<MatrixPtr>& maps);
/// The block diagonal matrix of those on one structure.
MatrixPtr along_diagonal(const std::vector<MatrixPtr>& blocks);

}  // namespace spargo::detail
