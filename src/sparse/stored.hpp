#pragma once

#include "vector/linear_operator.hpp"

namespace spargo::detail {

class Matrix;
class Stored;
using MatrixPtr = std::shared_ptr<const Matrix>;
using StoredPtr = std::shared_ptr<const Stored>;

/// What a solver asks of a sparse matrix, which may be distributed. Facts and counts are of the whole.
class Stored : public LinearOperator {
 public:
  /// The entries in this rank's rows and columns.
  virtual MatrixPtr own_block() const = 0;
  /// For each row, the sum of the magnitudes outside that block. It has no memory where there is no outside.
  virtual Array outer_sums() const { return {}; }

  virtual offset_t entries() const = 0;
  virtual int longest_row() const = 0;
  virtual Array diagonal() const = 0;
  /// To within the rounding that assembly leaves.
  virtual bool is_hermitian() const = 0;
  /// Throws with the row and column of the first NaN or infinity.
  virtual void check_finite() const = 0;

  /// Does now what the first product otherwise would.
  virtual void pack() const = 0;
  /// For plain products alone. It lets go of the values in CSR order, unless long rows need them.
  virtual OperatorPtr packed_alone() const = 0;

  virtual StoredPtr transposed() const = 0;
  /// The same positions, with that function of the values.
  virtual StoredPtr mapped(const std::function<Term(const Term&)>& function) const = 0;
  /// The values of `next` on this structure, with all that has been worked out for it. Null where their
  /// positions differ.
  virtual StoredPtr with_values_of(const StoredPtr& next) const = 0;
};

}  // namespace spargo::detail
