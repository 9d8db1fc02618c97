#include "solver/symmetry.hpp"

#include "core/error.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

/// Compares uᵀ A v with vᵀ A u, for real vectors with no regular pattern.
bool passes_probe(const LinearOperator& op, Mode mode) {
  const QueuePtr& queue = op.queue();
  const auto vector = [&] { return make_array(queue, op.type(), op.height()); };
  const Array u = vector(), v = vector(), product_u = vector(), product_v = vector();
  const Array gap = make_scalar(queue, op.type()), other = make_scalar(queue, op.type());
  Program program(queue);
  program.assign(u, pseudorandom(op.height(), real_of(op.type()), 2654435761U));
  program.assign(v, pseudorandom(op.height(), real_of(op.type()), 2246822519U));
  op.append(program, Mode::plain, u, product_u);
  op.append(program, Mode::plain, v, product_v);
  program.sum(gap, u * product_v);
  program.sum(other, v * product_u);
  program.assign(gap, gap - (mode == Mode::adjoint ? conj(other) : Term(other)));
  program.run();
  // The terms have random signs, so each sum is about the norm of its product. A product by finite
  // differences is right to about the root of the precision, and must pass.
  const double allowed = std::cbrt(epsilon_of(op.type())) * (norm_of(product_u) + norm_of(product_v));
  return std::abs(to_complex_host(gap)[0]) <= allowed;
}

}  // namespace

void check_symmetry(const LinearOperator& matrix, Symmetry declared) {
  if (declared == Symmetry::automatic || declared == Symmetry::general) return;
  const Mode mode = declared == Symmetry::hermitian ? Mode::adjoint : Mode::transposed;
  const auto* sparse = dynamic_cast<const SparseOperator*>(&matrix);
  if (!sparse) {
    if (passes_probe(matrix, mode)) return;
    fail("symmetry is {}, but the operator's products with two test vectors show that it is not",
         to_string(declared));
  }
  if (sparse->match_with(mode) != Match::none) return;
  const offset_t row = as_given(matrix.height().split, sparse->last_unmatched_row(mode));
  const bool is_conjugated = mode == Mode::adjoint && is_complex(matrix.type());
  fail("symmetry is {}, but row {} (counting from 0) differs from {}column {} by more than rounding",
       to_string(declared), row, is_conjugated ? "the conjugate of " : "", row);
}

}  // namespace spargo::detail
