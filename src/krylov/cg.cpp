// Conjugate gradients (Hestenes and Stiefel, 1952), for a Hermitian matrix that is positive or negative
// definite. With a sparse matrix and Jacobi an iteration is three passes: the matrix, and 12 vectors.
//
// Conjugate orthogonal CG (van der Vorst and Melissen, 1990) has xᵀy in place of xᴴy, for a matrix and a
// preconditioner that equal their transposes. It minimises nothing, and may break down.

#include "krylov/short_recurrence.hpp"

namespace spargo::detail {
namespace {

template <bool is_hermitian>
class Cg final : public ShortRecurrence {
 public:
  explicit Cg(const MethodInput& input) : ShortRecurrence(input) {
    const auto coefficient = [&] { return is_hermitian ? real_scalar() : scalar(); };
    const auto times = [](const Term& x, const Term& y) { return is_hermitian ? real(conj(x) * y) : x * y; };
    const Array p = vector(), q = vector();
    const Array alpha = coefficient(), beta = coefficient(), rho = coefficient(), next_rho = coefficient();
    const Array curvature = coefficient(), sign = real_scalar(), rr = real_scalar();

    begin_.assign(r, r / unit);
    begin_.assign(d, 0.0);
    begin_.assign(p, 0.0);
    const Term z = preconditioned(begin_, r);
    begin_.sum(rho, times(r, z));
    for (const Array& zeroed : {alpha, beta, sign}) begin_.assign(zeroed, 0.0);

    // d lags one iteration behind, so that its update shares the read of p.
    body_.assign(d, d + alpha * p);
    body_.assign(p, z + beta * p);
    A.into(body_, p, q);
    body_.sum(curvature, times(p, q));
    if constexpr (is_hermitian) {
      // A definite matrix keeps the sign of the curvature, which is 0 until the first is known.
      stop_if(body_, either(is_zero(curvature), less(sign * curvature, 0.0)), Stop::indefinite);
      body_.assign(sign, where(less(curvature, 0.0), -1.0F, 1.0F));
    } else {
      stop_if(body_, either(is_zero(curvature), is_zero(rho)), Stop::breakdown);
    }
    body_.assign(alpha, where(stop, 0.0, rho / curvature));
    body_.assign(r, r - alpha * q);
    body_.sum(rr, abs_squared(weighted(r)));
    body_.sum(next_rho, times(r, preconditioned(body_, r)));
    body_.assign(beta, next_rho / rho);
    body_.assign(rho, next_rho);
    // A definite preconditioner keeps that of rho.
    if constexpr (is_hermitian) stop_if(body_, either(is_zero(beta), less(beta, 0.0)), Stop::indefinite);
    count_iteration(body_, sqrt(rr));

    so_far_ = d + alpha * p;
    end_.assign(d, so_far_);
    prepare();
  }

  Term correction_so_far() const override { return so_far_; }

 private:
  Term so_far_;
};

}  // namespace

MethodKind cg_method() {
  return {.name = "cg",
          .summary = "Conjugate gradients, for a Hermitian matrix that is positive or negative definite",
          .demand = Demand::hermitian,
          .minimises_error = true,
          .make = make_as<Cg<true>>};
}

MethodKind cocg_method() {
  return {.name = "cocg",
          .summary =
              "Conjugate orthogonal CG, for a complex matrix that equals its transpose, as that of damped "
              "waves does",
          .make = make_as<Cg<false>>};
}

}  // namespace spargo::detail
