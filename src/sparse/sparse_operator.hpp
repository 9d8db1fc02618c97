#pragma once

#include "vector/linear_operator.hpp"

namespace spargo::detail {

class Matrix;
class SparseOperator;
using MatrixPtr = std::shared_ptr<const Matrix>;
using SparseOperatorPtr = std::shared_ptr<const SparseOperator>;

/// For each row, the largest magnitude among its entries, and among those off the diagonal.
struct RowMagnitudes {
  Array largest, off_diagonal;
};

/// How near a matrix is to its transpose or adjoint.
enum class Match { none, to_rounding, exact };

/// An entry may differ from its mirror image by this share of the smaller of the two rows' largest
/// magnitudes. Assembly leaves that much where terms cancel.
inline double symmetry_tolerance(Type type) { return 100 * epsilon_of(type); }

/// What a solver asks of a sparse matrix, which may be distributed. Facts and counts are of the whole.
class SparseOperator : public LinearOperator {
 public:
  /// The entries in this rank's rows and columns.
  virtual MatrixPtr own_block() const = 0;
  /// For each row, the sum of the magnitudes outside that block. It has no memory where there is no outside.
  virtual Array outer_sums() const { return {}; }

  virtual offset_t entries() const = 0;
  virtual int longest_row() const = 0;
  virtual Array diagonal() const = 0;
  /// As 64-bit integers.
  virtual Array row_lengths() const = 0;
  virtual RowMagnitudes row_magnitudes() const = 0;
  /// With its transpose or its adjoint.
  virtual Match match_with(Mode mode) const = 0;
  bool is_hermitian() const { return match_with(Mode::adjoint) != Match::none; }
  /// For a message, where there is no match.
  virtual offset_t last_unmatched_row(Mode mode) const = 0;
  /// Throws with the row and column of the first NaN or infinity.
  virtual void check_finite() const = 0;

  /// b − A x, rounded only once. It costs several products.
  virtual Array accurate_residual(Mode mode, const Array& b, const Array& x) const = 0;

  /// Does now what the first product otherwise would.
  virtual void pack() const = 0;
  /// For plain products alone. It lets go of the values in CSR order, unless long rows need them.
  virtual OperatorPtr packed_alone() const = 0;

  virtual SparseOperatorPtr transposed() const = 0;
  /// The same positions, with that function of the values.
  virtual SparseOperatorPtr mapped(const std::function<Term(const Term&)>& function) const = 0;
  /// |A|, in the real type.
  SparseOperatorPtr magnitudes() const {
    return mapped([](const Term& value) { return abs(value); });
  }
  /// Of a square matrix. Where `diagonal` is not zero, that is the only entry of its row and its column.
  virtual SparseOperatorPtr decoupled(const Array& diagonal) const = 0;
  /// The values of `next` on this structure, with all that has been worked out for it, and zeros where `next`
  /// stores nothing. Null where it has an entry outside the structure.
  virtual SparseOperatorPtr with_values_of(const SparseOperatorPtr& next) const = 0;
};

}  // namespace spargo::detail
