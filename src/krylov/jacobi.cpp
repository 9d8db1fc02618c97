// Weighted Jacobi sweeps. A sweep is one pass, which also gives the residual of the iterate that it reads.

#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class JacobiMethod final : public Krylov {
 public:
  explicit JacobiMethod(const System& system) : Krylov(system), other_(vector()) {
    const Array rr = real_scalar(), weights = vector();
    Array spare;
    begin_.assign(r, r / unit);
    begin_.assign(weights, system.omega);
    begin_.assign(weights, M(begin_, weights, spare));
    begin_.assign(d, weights * r);

    for (const auto& [from, to] : {std::pair{d, other_}, std::pair{other_, d}}) {
      const Term residual = r - A(body_, from, spare);
      body_.assign(to, from + weights * residual);
      body_.sum(rr, abs_squared(weighted(residual)));
      count_iteration(body_, sqrt(rr));
    }
    Program::prepare({&begin_, &body_});
  }

 private:
  Outcome iterate(const Goal& goal) override {
    begin_.run();
    const Outcome outcome = repeat(body_, goal);
    // The answer is the last iterate whose residual is known.
    if (outcome.iterations % 2 == 0) evaluate(d, other_);
    return outcome;
  }

  Array other_;
  Program begin_ = program(), body_ = loop_body();
};

}  // namespace

std::unique_ptr<Krylov> make_jacobi_method(const System& system) {
  return std::make_unique<JacobiMethod>(system);
}

}  // namespace spargo::detail
