#include "solver/null_space.hpp"

#include "core/error.hpp"
#include "precond/precond.hpp"
#include "solver/symmetry.hpp"

namespace spargo::detail {
namespace {

Array remove_parts(const Block& basis, const Array& x) {
  Array parts = evaluated(queue_of(x), product(in_mode(basis, Mode::adjoint), x));
  evaluate(x, x - product(basis, parts));
  return parts;
}

}  // namespace

NullSpace::NullSpace(const LinearOperator& matrix, const Options& options) {
  if (options.null_space.cols() == 0) return;
  basis_ = checked_columns(options.null_space, matrix, matrix.height(), "null_space");
  const auto* sparse = dynamic_cast<const Stored*>(&matrix);
  hermitian_ = sparse ? sparse->is_hermitian()
                      : options.method == Method::cg || options.method == Method::minres ||
                            declares_hermitian(options.symmetry, matrix.type());
  // Wide enough for values that were saved with six digits.
  const double epsilon = epsilon_of(matrix.type()), tolerance = std::cbrt(epsilon);
  // Each row counts by its own scale, so that large ones do not hide one that fixes an unknown.
  const StoredPtr sizes = sparse ? sparse->mapped([](const Term& value) { return abs(value); }) : nullptr;
  const Array scales = sparse ? sparse->row_magnitudes().largest : Array{};
  if (sparse) evaluate(scales, where(scales, scales, 1.0));
  for (offset_t j = 0; j < basis_.cols; ++j) {
    const Array vector = column_of(basis_, j);
    if (sparse) {
      const double left = norm_of(abs(sparse->formula(Mode::plain, vector)) / scales);
      const double terms = norm_of(sizes->formula(Mode::plain, abs(vector)) / scales);
      if (left > tolerance * terms)
        fail(
            "the matrix does not map column {} of null_space to zero: the product keeps {:.1e} of its terms' "
            "size",
            j, left / terms);
    }
    const double before = norm_of(vector);
    for (int pass = 0; pass < 2 && j > 0; ++pass) remove_parts(columns_of(basis_, 0, j), vector);
    const double after = norm_of(vector);
    if (!(after > std::sqrt(epsilon) * before))
      fail("column {} of null_space is zero, or a combination of those before it", j);
    evaluate(vector, vector / after);
  }
}

Array NullSpace::remove(Mode mode, const Array& x) const {
  if (basis_.cols == 0) return {};
  Block basis = basis_;
  basis.conjugated = mode == Mode::transposed && is_complex(x.type);
  return remove_parts(basis, x);
}

double NullSpace::remove_from_residual(Mode mode, const Array& r) const {
  return basis_.cols > 0 && (hermitian_ || mode != Mode::plain) ? norm_of(remove(mode, r)) : 0;
}

}  // namespace spargo::detail
