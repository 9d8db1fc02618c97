// The direct method: one solve with the factors. Where that does not meet the tolerance, as with a poor pivot
// or with the factors of older values, the later runs refine it by GMRES (Carson and Higham, 2017).

#include "direct/factorisation.hpp"
#include "krylov/gmres.hpp"

namespace spargo::detail {
namespace {

class DirectSolve final : public KrylovMethod {
 public:
  explicit DirectSolve(const MethodInput& input) : KrylovMethod(input) {
    const Array norm = real_scalar();
    Array spare;
    solve_.assign(r, r / unit);
    M.into(solve_, r, d);
    solve_.norm2(norm, weighted(r - A(solve_, d, spare)));
    count_iteration(solve_, norm);
  }

  Term correction_so_far() const override { return is_refining_ ? refinement_->correction_so_far() : d; }

 private:
  RunResult iterate(const Goal& goal) override {
    if (goal.earlier_runs > 0) return refine(goal);
    is_refining_ = false;
    solve_.run();
    RunResult result = check_convergence(goal);
    // However far off one solve is, refinement may still mend it.
    if (result.stop == Stop::diverged) result.stop = Stop::running;
    return result;
  }

  RunResult refine(const Goal& goal) {
    constexpr int default_restart = 8;
    if (!refinement_) refinement_ = make_gmres(input(), input().options->restart.value_or(default_restart));
    is_refining_ = true;
    evaluate(refinement_->residual(), r);
    const RunResult result = refinement_->run(goal);
    evaluate(d, refinement_->correction());
    return result;
  }

  Program solve_ = program();
  std::unique_ptr<KrylovMethod> refinement_;  ///< Made at its first use.
  bool is_refining_ = false;
};

/// The structure itself keeps the ordering, and the rest of the analysis depends on the pivots.
class CompleteFactors final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = input.csr();
    const bool is_hermitian = input.options.symmetry != Symmetry::general && matrix->is_hermitian();
    Factorisation found = factorise(*matrix, is_hermitian, input.most_multiplications);
    return {std::move(found.inverse), std::move(found.note), found.failure};
  }
};

PreconditionerKind complete_factors() {
  return {.name = "direct",
          .keeps_symmetry = always,
          .needs_boundary_eliminated = true,
          .analyse = analyse_as<CompleteFactors>};
}

}  // namespace

MethodKind direct_method() {
  return {.name = "direct",
          .summary = "Cholesky or LU on the host, for any matrix that is not singular",
          .only_precond = Precond::none,
          .why_only = "factors the whole matrix",
          .factorisation = complete_factors,
          .make = make_as<DirectSolve>};
}

}  // namespace spargo::detail
