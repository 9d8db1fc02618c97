#include "solver/null_space.hpp"

#include "core/error.hpp"
#include "precond/column_set.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"

namespace spargo::detail {
namespace {

/// Takes from x its projections on an orthonormal basis, and gives their coefficients.
Array remove_parts(const Block& basis, const Array& x) {
  Array parts = evaluated(queue_of(x), product(in_mode(basis, Mode::adjoint), x));
  evaluate(x, x - product(basis, parts));
  return parts;
}

void check_mapped_to_zero(const SparseOperator& matrix, const Block& vectors) {
  // This is wide enough for values that were saved with six digits.
  const double tolerance = std::cbrt(epsilon_of(matrix.type()));
  const SparseOperatorPtr magnitudes = matrix.magnitudes();
  // Each row counts by its own scale, so that large ones do not hide one that fixes an unknown.
  const Array scales = matrix.row_magnitudes().largest;
  evaluate(scales, where(scales, scales, 1.0));
  for (offset_t j = 0; j < vectors.cols; ++j) {
    const Array vector = column_of(vectors, j);
    const double left = norm_of(abs(matrix.formula(Mode::plain, vector)) / scales);
    const double terms = norm_of(magnitudes->formula(Mode::plain, abs(vector)) / scales);
    if (left > tolerance * terms)
      fail(
          "the matrix does not map column {} of null_space to zero: the product keeps {:.1e} of its "
          "terms' size",
          j, left / terms);
  }
}

/// Classical Gram-Schmidt, twice.
void orthonormalise(const Block& vectors) {
  for (offset_t j = 0; j < vectors.cols; ++j) {
    const Array vector = column_of(vectors, j);
    const double before = norm_of(vector);
    if (j > 0)
      for (int pass = 0; pass < 2; ++pass) remove_parts(columns_of(vectors, 0, j), vector);
    const double after = norm_of(vector);
    const bool is_independent = after > std::sqrt(epsilon_of(vector.type)) * before;
    if (!is_independent) fail("column {} of null_space is zero, or a combination of those before it", j);
    evaluate(vector, vector / after);
  }
}

}  // namespace

NullSpace::NullSpace(const LinearOperator& matrix, const LinearOperator& reduced, const Options& options) {
  if (options.null_space.cols() == 0) return;
  basis_ = checked_column_set(options.null_space, matrix, matrix.height(), "null_space");
  if (const auto* sparse = dynamic_cast<const SparseOperator*>(&matrix)) {
    // The eliminated rows are solved before a residual counts.
    hermitian_ = static_cast<const SparseOperator&>(reduced).is_hermitian();
    check_mapped_to_zero(*sparse, basis_);
  } else {
    const bool method_assumes_it = kind_of(options.method).demand != Demand::nothing;
    hermitian_ = method_assumes_it || declares_hermitian(options.symmetry, matrix.type());
  }
  orthonormalise(basis_);
}

Array NullSpace::remove(Mode mode, const Array& x) const {
  if (empty()) return {};
  Block basis = basis_;
  basis.conjugated = mode == Mode::transposed && is_complex(x.type);
  return remove_parts(basis, x);
}

double NullSpace::remove_from_residual(Mode mode, const Array& r) const {
  // The vectors are those on the right of A. They are also those on the left where A is Hermitian or
  // transposed.
  const bool are_left_null_vectors = hermitian_ || mode != Mode::plain;
  return !empty() && are_left_null_vectors ? norm_of(remove(mode, r)) : 0;
}

}  // namespace spargo::detail
