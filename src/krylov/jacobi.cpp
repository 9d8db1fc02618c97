// Weighted Jacobi sweeps. A sweep is one pass, which also gives the residual of the iterate that it reads.

#include "core/error.hpp"
#include "krylov/short_recurrence.hpp"

namespace spargo::detail {
namespace {

class JacobiMethod final : public ShortRecurrence {
 public:
  explicit JacobiMethod(const MethodInput& input) : ShortRecurrence(input) {
    const Array other = vector(), weights = vector();
    const Array rr = real_scalar(), has_read_other = real_scalar();
    Array spare;
    begin_.assign(r, r / unit);
    begin_.assign(weights, input.options->omega.value_or(1));
    begin_.assign(weights, M(begin_, weights, spare));
    begin_.assign(d, weights * r);

    // The iterates alternate between two vectors, so the body has two sweeps.
    for (const auto& [from, to] : {std::pair{d, other}, std::pair{other, d}}) {
      const Term residual = r - A(body_, from, spare);
      body_.assign(to, from + weights * residual);
      body_.sum(rr, abs_squared(weighted(residual)));
      body_.assign(has_read_other, same(from, other) ? 1.0 : 0.0);
      count_iteration(body_, sqrt(rr));
    }
    // The answer is the last iterate whose residual is known.
    end_.assign(d, where(has_read_other, other, d));
    prepare();
  }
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
