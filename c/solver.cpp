#include "api/solver.hpp"

#include "boundary.hpp"

#include <sstream>

using namespace spargo;
using namespace spargo::c;

struct spargo_solver {
  api::Operator matrix;
  api::Solver solver;
};

namespace {

static_assert(static_cast<int>(Reason::not_finite) == SPARGO_REASON_NOT_FINITE);

spargo_report as_struct(const Report& report) {
  spargo_report made{.iterations = report.iterations,
                     .residual = report.residual,
                     .relative_residual = report.relative_residual,
                     .setup_seconds = report.setup_seconds,
                     .solve_seconds = report.solve_seconds,
                     .reason = static_cast<spargo_reason>(report.reason),
                     .method = {},
                     .precond = {}};
  to_string(report.method).copy(made.method, sizeof made.method - 1);
  to_string(report.precond).copy(made.precond, sizeof made.precond - 1);
  return made;
}

}  // namespace

spargo_status spargo_solver_create(const spargo_matrix* matrix, const spargo_options* options,
                                   spargo_solver** solver) {
  return created(solver, [&] {
    const api::Operator& A = required(matrix, "the matrix").matrix;
    return spargo_solver{
        A, api::Solver(A, std::nullopt, options ? options->options : Options(), api::Solver::Rows::examined)};
  });
}

spargo_status spargo_solver_update(spargo_solver* solver, const spargo_matrix* matrix, spargo_reuse reuse) {
  return guarded([&] {
    const api::Operator& A = required(matrix, "the matrix").matrix;
    check_same_type(required(solver, "the solver").matrix, A);
    *solver = {A, solver->solver.updated(A, chosen(reuse, "spargo_reuse",
                                                   {Reuse::structure, Reuse::nothing, Reuse::everything}))};
  });
}

spargo_status spargo_solver_solve(const spargo_solver* solver, spargo_mode mode, spargo_start start,
                                  spargo_array b, spargo_array x, spargo_report* reports) {
  return guarded([&] {
    const api::Operator& A = required(solver, "the solver").matrix;
    const bool has_guess = chosen(start, "spargo_start", {false, true});
    std::vector<Report> found;
    Sides(A, {b, "b", A.rows()}, {x, "x", A.rows()})
        .run(Sides::As::columns, [&](const api::Array& in, const api::Array& out) {
          found =
              solver->solver.solve(in, out, has_guess ? std::optional(out) : std::nullopt, mode_from(mode));
        });
    if (reports) std::ranges::transform(found, reports, as_struct);

    const auto failure = std::ranges::find_if_not(found, &Report::converged);
    if (failure == found.end()) return SPARGO_OK;
    std::ostringstream message;
    if (found.size() > 1) message << "column " << failure - found.begin() << " (counting from 0): ";
    message << *failure;
    return failed(SPARGO_NOT_CONVERGED, message.str());
  });
}

void spargo_solver_free(spargo_solver* solver) { delete solver; }
