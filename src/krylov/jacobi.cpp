// Weighted Jacobi sweeps. A sweep is one pass, which also gives the residual of the iterate that it reads.

#include "core/error.hpp"
#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class JacobiMethod final : public KrylovMethod {
 public:
  explicit JacobiMethod(const MethodInput& input) : KrylovMethod(input), other_(vector()) {
    const Array rr = real_scalar(), weights = vector();
    Array spare;
    begin_.assign(r, r / unit);
    begin_.assign(weights, input.options->omega.value_or(1));
    begin_.assign(weights, M(begin_, weights, spare));
    begin_.assign(d, weights * r);

    // The iterates alternate between two vectors, so the body has two sweeps.
    for (const auto& [from, to] : {std::pair{d, other_}, std::pair{other_, d}}) {
      const Term residual = r - A(body_, from, spare);
      body_.assign(to, from + weights * residual);
      body_.sum(rr, abs_squared(weighted(residual)));
      count_iteration(body_, sqrt(rr));
    }
    Program::prepare({&begin_, &body_});
  }

 private:
  RunResult iterate(const Goal& goal) override {
    begin_.run();
    const RunResult result = repeat(body_, goal);
    // The answer is the last iterate whose residual is known.
    if (result.iterations % 2 == 0) evaluate(d, other_);
    return result;
  }

  Array other_;
  Program begin_ = program(), body_ = loop_body();
};

OptionList jacobi_method_options(Options& options) {
  return {{"omega", &options.omega, strictly_between(0, 2), "The weight of method jacobi", "1"}};
}

void check_jacobi_method(const Options& options) {
  if (options.omega && options.method != Method::jacobi)
    fail("omega is for method jacobi, and the method is {}", to_string(options.method));
}

}  // namespace

MethodKind jacobi_method() {
  return {.name = "jacobi",
          .summary = "Weighted Jacobi sweeps, for a dominant diagonal",
          .only_precond = Precond::jacobi,
          .why_only = "divides by the diagonal",
          .eliminates_boundary_rows = false,
          .options = jacobi_method_options,
          .check = check_jacobi_method,
          .make = make_as<JacobiMethod>};
}

}  // namespace spargo::detail
