// Conjugate gradients (Hestenes and Stiefel, 1952), for a Hermitian matrix that is positive or negative
// definite. With a sparse matrix and Jacobi an iteration is three passes: the matrix, and 12 vectors.

#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class Cg final : public KrylovMethod {
 public:
  explicit Cg(const MethodInput& input) : KrylovMethod(input) {
    const Array p = vector(), q = vector();
    const Array alpha = real_scalar(), beta = real_scalar(), rho = real_scalar(), next_rho = real_scalar();
    const Array curvature = real_scalar(), sign = real_scalar(), rr = real_scalar();
    Array spare;

    begin_.assign(r, r / unit);
    begin_.assign(d, 0.0);
    begin_.assign(p, 0.0);
    const Term z = M(begin_, r, spare);
    begin_.sum(rho, real(conj(r) * z));
    for (const Array& zeroed : {alpha, beta, sign}) begin_.assign(zeroed, 0.0);

    // d lags one iteration behind, so that its update shares the read of p.
    body_.assign(d, d + alpha * p);
    body_.assign(p, z + beta * p);
    A.into(body_, p, q);
    body_.sum(curvature, real(conj(p) * q));
    // A definite matrix keeps the sign of the curvature, which is 0 until the first is known.
    stop_if(body_, either(is_zero(curvature), less(sign * curvature, 0.0)), Stop::indefinite);
    body_.assign(sign, where(less(curvature, 0.0), -1.0F, 1.0F));
    body_.assign(alpha, where(stop, 0.0, rho / curvature));
    body_.assign(r, r - alpha * q);
    body_.sum(rr, abs_squared(weighted(r)));
    body_.sum(next_rho, real(conj(r) * M(body_, r, spare)));
    body_.assign(beta, next_rho / rho);
    body_.assign(rho, next_rho);
    // A definite preconditioner keeps that of rho.
    stop_if(body_, either(is_zero(beta), less(beta, 0.0)), Stop::indefinite);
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

MethodKind cg_method() {
  return {.name = "cg",
          .summary = "Conjugate gradients, for a Hermitian matrix that is positive or negative definite",
          .demand = Demand::hermitian,
          .minimises_error = true,
          .make = make_as<Cg>};
}

}  // namespace spargo::detail
