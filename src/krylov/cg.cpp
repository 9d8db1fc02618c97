// Conjugate gradients (Hestenes and Stiefel, 1952), for a Hermitian matrix that is positive or negative
// definite. With a sparse matrix and Jacobi an iteration is three passes: the matrix, and 12 vectors.

#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class Cg final : public Krylov {
 public:
  explicit Cg(const System& system) : Krylov(system) {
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
    stop_if(body_, equal(curvature, 0.0) + less(sign * curvature, 0.0), Stop::indefinite);
    body_.assign(sign, where(less(curvature, 0.0), -1.0F, 1.0F));
    body_.assign(alpha, where(stop, 0.0, rho / curvature));
    body_.assign(r, r - alpha * q);
    body_.sum(rr, abs_squared(weighted(r)));
    body_.sum(next_rho, real(conj(r) * M(body_, r, spare)));
    body_.assign(beta, next_rho / rho);
    body_.assign(rho, next_rho);
    stop_if(body_, equal(beta, 0.0) + less(beta, 0.0), Stop::indefinite);
    count_iteration(body_, sqrt(rr));

    so_far_ = d + alpha * p;
    end_.assign(d, so_far_);
    Program::prepare({&begin_, &body_, &end_});
  }

  Term so_far() const override { return so_far_; }

 private:
  Outcome iterate(const Goal& goal) override {
    begin_.run();
    const Outcome outcome = repeat(body_, goal);
    end_.run();
    return outcome;
  }

  Term so_far_;
  Program begin_ = program(), body_ = loop_body(), end_ = program();
};

}  // namespace

std::unique_ptr<Krylov> make_cg(const System& system) { return std::make_unique<Cg>(system); }

}  // namespace spargo::detail
