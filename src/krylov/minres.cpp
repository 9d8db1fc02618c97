// MINRES (Paige and Saunders, 1975), for a Hermitian matrix and a definite preconditioner. It minimises the
// residual in the preconditioner's norm, so the plain residual is carried along to decide when to stop
// (Choi, 2006).

#include "krylov/short_recurrence.hpp"

namespace spargo::detail {
namespace {

class Minres final : public ShortRecurrence {
 public:
  explicit Minres(const MethodInput& input) : ShortRecurrence(input) {
    write_start();
    write_lanczos_step();
    write_rotation();
    write_update();
    prepare();
  }

 private:
  void write_start() {
    begin_.assign(r, r / unit);
    begin_.assign(u, r);
    for (const Array& zeroed : {d, last_u, w, last_w}) begin_.assign(zeroed, 0.0);
    z = preconditioned(begin_, u);
    begin_.sum(squared_length, real(conj(u) * z));
    begin_.assign(sign, where(less(squared_length, 0.0), -1.0F, 1.0F));
    begin_.assign(length, sqrt(abs(squared_length)));
    begin_.assign(next_phi, length);
    begin_.assign(c, -1.0);
    for (const Array& zeroed : {beta, s, next_delta, next_epsilon, largest}) begin_.assign(zeroed, 0.0);
  }

  /// Finds alpha and beta, the next column of the tridiagonal matrix.
  void write_lanczos_step() {
    Array product = q;
    body_.assign(v, sign * z / length);
    body_.assign(q, A(body_, v, product) - beta * last_u);
    body_.sum(alpha, real(conj(v) * q));
    // Dividing by the norm of q keeps the next square in range, whatever the scale of A.
    body_.norm2(norm_of_q, q);
    body_.assign(norm_of_q, where(is_zero(norm_of_q), 1.0, norm_of_q));
    body_.assign(last_u, u / length);
    body_.assign(u, (q - alpha * last_u) / norm_of_q);
    body_.sum(squared_length, sign * real(conj(u) * preconditioned(body_, u)));
    body_.assign(length, sqrt(abs(squared_length)));
    body_.assign(beta, norm_of_q * length);
  }

  /// Applies the last Givens rotation to that column, and finds the next.
  void write_rotation() {
    body_.assign(epsilon, next_epsilon);
    body_.assign(delta, c * next_delta + s * alpha);
    body_.assign(gamma, s * next_delta - c * alpha);
    body_.assign(next_epsilon, s * beta);
    body_.assign(next_delta, -c * beta);
    body_.assign(largest, max(largest, max(abs(alpha), beta)));

    // This is the square of ‖A r‖ / (‖A‖ ‖r‖). Once it is small, r is all that a singular system leaves, and
    // more steps do harm.
    const Term least_squares_residual = abs_squared(gamma / largest) + abs_squared(next_delta / largest);
    stop_if(body_, less(least_squares_residual, std::min(100 * epsilon_of(type), 1e-9)), Stop::breakdown);

    body_.assign(c, gamma);
    body_.assign(gamma, largest * sqrt(abs_squared(gamma / largest) + abs_squared(beta / largest)));
    body_.assign(c, c / gamma);
    body_.assign(s, beta / gamma);
    body_.assign(phi, c * next_phi);
    body_.assign(next_phi, s * next_phi);
    const Term can_divide_by_gamma = less(4 * epsilon_of(type) * largest, gamma);
    stop_if(body_, is_zero(can_divide_by_gamma), Stop::breakdown);
    stop_if(body_, less(squared_length, 0.0), Stop::indefinite);
  }

  void write_update() {
    body_.add_pair({w, (v - epsilon * last_w - delta * w) / gamma}, {last_w, w});
    body_.assign(d, d + phi * w);
    body_.assign(r, s * s * r - norm_of_q / gamma * phi * u);
    body_.sum(rr, abs_squared(weighted(r)));
    count_iteration(body_, sqrt(rr));
  }

  // u / length is the next Lanczos vector, z is M u, and v is the present Lanczos vector after the
  // preconditioner. `sign` is that of the preconditioner.
  const Array u = vector(), last_u = vector(), v = vector(), q = vector();
  Term z;
  const Array squared_length = real_scalar(), length = real_scalar(), sign = real_scalar();
  const Array alpha = real_scalar(), beta = real_scalar(), norm_of_q = real_scalar();
  const Array largest = real_scalar();  ///< Of all alphas and betas, as an estimate of ‖A‖.

  // The rotation, the column of the triangle that it makes, and the rotated right side.
  const Array c = real_scalar(), s = real_scalar();
  const Array gamma = real_scalar(), delta = real_scalar(), epsilon = real_scalar();
  const Array next_delta = real_scalar(), next_epsilon = real_scalar();
  const Array phi = real_scalar(), next_phi = real_scalar();

  const Array w = vector(), last_w = vector();  ///< The search directions.
  const Array rr = real_scalar();
};

}  // namespace

MethodKind minres_method() {
  return {.name = "minres",
          .summary = "MINRES, for a Hermitian matrix and a definite preconditioner",
          .demand = Demand::hermitian_and_definite,
          .iteration = {.vectors = 16, .passes = 4},
          .make = make_as<Minres>};
}

}  // namespace spargo::detail
