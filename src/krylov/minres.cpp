// MINRES (Paige and Saunders, 1975), for a Hermitian matrix and a definite preconditioner. It minimises the
// residual in the preconditioner's norm, so the plain residual is carried along to decide when to stop
// (Choi, 2006).

#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class Minres final : public Krylov {
 public:
  explicit Minres(const System& system) : Krylov(system) {
    // u / length is the next Lanczos vector, and v the present one after the preconditioner.
    const Array u = vector(), last_u = vector(), v = vector(), q = vector(), w = vector(), last_w = vector();
    const Array alpha = real_scalar(), beta = real_scalar(), square = real_scalar(), length = real_scalar();
    const Array size_of_q = real_scalar(), sign = real_scalar(), rr = real_scalar(), largest = real_scalar();
    // The rotation, and the column of the triangle that it makes.
    const Array c = real_scalar(), s = real_scalar(), phi = real_scalar(), rest = real_scalar();
    const Array gamma = real_scalar(), delta = real_scalar(), epsilon = real_scalar();
    const Array next_delta = real_scalar(), next_epsilon = real_scalar();
    Array spare, product = q;

    begin_.assign(r, r / unit);
    begin_.assign(u, r);
    for (const Array& zeroed : {d, last_u, w, last_w}) begin_.assign(zeroed, 0.0);
    const Term z = M(begin_, u, spare);
    begin_.sum(square, real(conj(u) * z));
    begin_.assign(sign, where(less(square, 0.0), -1.0F, 1.0F));
    begin_.assign(length, sqrt(abs(square)));
    begin_.assign(rest, length);
    begin_.assign(c, -1.0);
    for (const Array& zeroed : {beta, s, next_delta, next_epsilon, largest}) begin_.assign(zeroed, 0.0);

    body_.assign(v, sign * z / length);
    body_.assign(q, A(body_, v, product) - beta * last_u);
    body_.sum(alpha, real(conj(v) * q));
    body_.norm2(size_of_q, q);
    // Dividing by it keeps the next square in range, whatever the scale of A.
    body_.assign(size_of_q, where(equal(size_of_q, 0.0), 1.0, size_of_q));
    body_.assign(last_u, u / length);
    body_.assign(u, (q - alpha * last_u) / size_of_q);
    body_.sum(square, sign * real(conj(u) * M(body_, u, spare)));
    body_.assign(length, sqrt(abs(square)));
    body_.assign(beta, size_of_q * length);

    body_.assign(epsilon, next_epsilon);
    body_.assign(delta, c * next_delta + s * alpha);
    body_.assign(gamma, s * next_delta - c * alpha);
    body_.assign(next_epsilon, s * beta);
    body_.assign(next_delta, -c * beta);
    body_.assign(largest, max(largest, max(abs(alpha), beta)));
    // This is ‖A r‖ / (‖A‖ ‖r‖). Once it is small, r is all that a singular system leaves, and more steps do
    // harm.
    stop_if(body_,
            less(abs_squared(gamma / largest) + abs_squared(next_delta / largest),
                 std::min(100 * epsilon_of(type), 1e-9)),
            Stop::breakdown);
    body_.assign(c, gamma);
    body_.assign(gamma, largest * sqrt(abs_squared(gamma / largest) + abs_squared(beta / largest)));
    body_.assign(c, c / gamma);
    body_.assign(s, beta / gamma);
    body_.assign(phi, c * rest);
    body_.assign(rest, s * rest);
    stop_if(body_, equal(less(4 * epsilon_of(type) * largest, gamma), 0), Stop::breakdown);
    stop_if(body_, less(square, 0.0), Stop::indefinite);

    body_.add_pair({w, (v - epsilon * last_w - delta * w) / gamma}, {last_w, w});
    body_.assign(d, d + phi * w);
    body_.assign(r, s * s * r - size_of_q / gamma * phi * u);
    body_.sum(rr, abs_squared(weighted(r)));
    count_iteration(body_, sqrt(rr));
    Program::prepare({&begin_, &body_});
  }

 private:
  Outcome iterate(const Goal& goal) override {
    begin_.run();
    return repeat(body_, goal);
  }

  Program begin_ = program(), body_ = loop_body();
};

}  // namespace

std::unique_ptr<Krylov> make_minres(const System& system) { return std::make_unique<Minres>(system); }

}  // namespace spargo::detail
