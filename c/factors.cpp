#include "api/factorization.hpp"
#include "boundary.hpp"

using namespace spargo;
using namespace spargo::c;

struct spargo_factors {
  api::Operator matrix;
  api::Factorization factors;
};

spargo_status spargo_factors_create(const spargo_matrix* matrix, const spargo_options* options,
                                    spargo_factors** factors) {
  return created(factors, [&] {
    const api::Operator& A = required(matrix, "the matrix").matrix;
    const Options own =
        options_for(options, "factors", [](std::string_view name) { return name.starts_with("direct."); });
    return spargo_factors{A, api::Factorization(A, own.direct)};
  });
}

spargo_status spargo_factors_update(spargo_factors* factors, const spargo_matrix* matrix) {
  return guarded([&] {
    const api::Operator& A = required(matrix, "the matrix").matrix;
    check_same_type(required(factors, "the handle of the factors").matrix, A);
    *factors = {A, factors->factors.refactored(A)};
  });
}

spargo_status spargo_factors_solve(const spargo_factors* factors, spargo_mode mode, spargo_array b,
                                   spargo_array x) {
  return guarded([&] {
    const api::Operator& A = required(factors, "the handle of the factors").matrix;
    Sides(A, {b, "b", A.rows()}, {x, "x", A.rows()})
        .run(Sides::As::columns, [&](const api::Array& in, const api::Array& out) {
          factors->factors.solve(in, out, mode_from(mode), Refine::yes);
        });
  });
}

spargo_status spargo_factors_slogdet(const spargo_factors* factors, double sign[2], double* log_abs) {
  return guarded([&] {
    const auto [phase, logarithm] = required(factors, "the handle of the factors").factors.slogdet();
    required(log_abs, "log_abs") = logarithm;
    required(sign, "sign") = phase.real();
    sign[1] = phase.imag();
  });
}

spargo_status spargo_factors_inertia(const spargo_factors* factors, int64_t counts[3]) {
  return guarded([&] {
    const Inertia inertia = required(factors, "the handle of the factors").factors.inertia();
    std::ranges::copy(std::array{inertia.positive, inertia.negative, inertia.zero},
                      &required(counts, "counts"));
  });
}

void spargo_factors_free(spargo_factors* factors) { delete factors; }
