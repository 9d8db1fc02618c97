// BiCGStab (van der Vorst, 1992), preconditioned on the right so that r is the system's own residual.

#include "krylov/row_weights.hpp"
#include "krylov/short_recurrence.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

class Bicgstab final : public ShortRecurrence {
 public:
  explicit Bicgstab(const MethodInput& input) : ShortRecurrence(with_weighted_rows(input)) {
    const Array shadow = vector(), p = vector(), v = vector(), t = vector();
    const Array alpha = scalar(), beta = scalar(), omega = scalar(), rho = scalar(), next_rho = scalar();
    const Array product = scalar(), norm = real_scalar(), rr = real_scalar();
    const double epsilon = epsilon_of(type);
    Array spare_p, spare_s;

    begin_.assign(r, weighted(r) / unit);
    // After a breakdown r itself may be the cause, so each restart bends the shadow residual another way.
    const Term bend =
        sin((positions(extent) + 1) * earlier_breakdowns) / std::sqrt(static_cast<double>(extent.total()));
    begin_.assign(shadow, r + bend);
    for (const Array& zeroed : {d, p, v}) begin_.assign(zeroed, 0.0);
    begin_.dot(rho, shadow, r);
    for (const Array& zeroed : {beta, omega}) begin_.assign(zeroed, 0.0);

    body_.assign(p, r + beta * (p - omega * v));
    const Array p_hat = M.in_memory(body_, p, spare_p);
    A.into(body_, p_hat, v);
    body_.dot(product, shadow, v);
    body_.norm2(norm, v);
    stop_if(body_, either(is_zero(norm), less(abs(product), epsilon * norm)), Stop::breakdown);
    body_.assign(alpha, rho / product);

    body_.assign(r, r - alpha * v);  // The paper's s.
    body_.sum(rr, abs_squared(r));
    const Array s_hat = M.in_memory(body_, r, spare_s);
    A.into(body_, s_hat, t);
    body_.dot(product, t, r);
    body_.norm2(norm, t);
    // Where t is orthogonal to s, the minimising omega is 0 and would end the method. Any other will do
    // (Sleijpen and van der Vorst, 1995).
    const Term along = product / norm;
    const Term is_orthogonal = less(abs(along), std::sqrt(epsilon) * sqrt(rr));
    const Term step = where(is_orthogonal, 0.7 * sqrt(rr), along);
    body_.assign(omega, where(is_zero(norm), 0.0, step / norm));

    body_.assign(d, d + alpha * p_hat + omega * s_hat);
    body_.assign(r, r - omega * t);
    body_.sum(rr, abs_squared(r));
    body_.dot(next_rho, shadow, r);
    body_.assign(beta, next_rho / rho * (alpha / omega));
    body_.assign(rho, next_rho);
    stop_if(body_, either(is_zero(omega), less(abs(rho), epsilon * epsilon * sqrt(rr))), Stop::breakdown);
    count_iteration(body_, sqrt(rr));

    prepare();
  }
};

}  // namespace

MethodKind bicgstab_method() {
  return {.name = "bicgstab",
          .summary = "BiCGStab, for any matrix. It restarts after a breakdown",
          .varies_after_breakdown = true,
          .iteration = {.products = 2, .vectors = 14, .passes = 4},
          .make = make_as<Bicgstab>};
}

}  // namespace spargo::detail
