#pragma once

#include "sparse/renumbering.hpp"

namespace spargo::detail {

/// Products with a square matrix as Pᵀ (P A Pᵀ) P x, for a caller who keeps a poor numbering. Two gathers of
/// a vector cost less than one for each nonzero.
class RenumberedProducts {
 public:
  RenumberedProducts(RenumberingPtr numbering, Type type);

  /// For a matrix with the pattern and the type that it was made for.
  MatrixPtr inward(const MatrixPtr& given) const { return numbering_->inward(given); }
  Term formula(const Matrix& inward, Mode mode, const Term& x) const;
  Type type() const { return into_->type(); }

 private:
  RenumberingPtr numbering_;
  MatrixPtr into_, out_of_;
};

/// Null where they would be no faster.
std::shared_ptr<const RenumberedProducts> renumbered_products(const Matrix& matrix);

}  // namespace spargo::detail
