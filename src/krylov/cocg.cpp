// Conjugate orthogonal conjugate gradients (van der Vorst and Melissen, 1990): CG with xᵀy in place of xᴴy,
// for a matrix and a preconditioner that equal their transposes. It minimises nothing, and may break down.

#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class Cocg final : public KrylovMethod {
 public:
  explicit Cocg(const MethodInput& input) : KrylovMethod(input) {
    const Array p = vector(), q = vector();
    const Array alpha = scalar(), beta = scalar(), rho = scalar(), next_rho = scalar(), curvature = scalar();
    const Array rr = real_scalar();
    Array spare;

    begin_.assign(r, r / unit);
    const Term z = M(begin_, r, spare);
    begin_.sum(rho, r * z);
    for (const Array& zeroed : {d, p}) begin_.assign(zeroed, 0.0);
    for (const Array& zeroed : {alpha, beta}) begin_.assign(zeroed, 0.0);

    // d lags one iteration behind, so that its update shares the read of p.
    body_.assign(d, d + alpha * p);
    body_.assign(p, z + beta * p);
    A.into(body_, p, q);
    body_.sum(curvature, p * q);
    stop_if(body_, either(is_zero(curvature), is_zero(rho)), Stop::breakdown);
    body_.assign(alpha, where(stop, 0.0, rho / curvature));
    body_.assign(r, r - alpha * q);
    body_.sum(rr, abs_squared(weighted(r)));
    body_.sum(next_rho, r * M(body_, r, spare));
    body_.assign(beta, next_rho / rho);
    body_.assign(rho, next_rho);
    count_iteration(body_, sqrt(rr));

    so_far_ = d + alpha * p;
    end_.assign(d, so_far_);
    Program::prepare({&begin_, &body_, &end_});
  }

  Term correction_so_far() const override { return so_far_; }

 private:
  RunResult iterate(const Goal& goal) override {
    begin_.run();
    const RunResult result = repeat(body_, goal);
    end_.run();
    return result;
  }

  Term so_far_;
  Program begin_ = program(), body_ = loop_body(), end_ = program();
};

}  // namespace

MethodKind cocg_method() {
  return {.name = "cocg",
          .summary =
              "Conjugate orthogonal CG, for a complex matrix that equals its transpose, as that of damped "
              "waves does",
          .make = make_as<Cocg>};
}

}  // namespace spargo::detail
