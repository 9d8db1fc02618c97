// The direct method: one refined solve with the factors. Where that does not meet the tolerance, as with the
// factors of older values, the later runs go on by GMRES (Carson and Higham, 2017).

#include "krylov/direct.hpp"

#include "krylov/gmres.hpp"
#include "precond/preprocessing.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

int restart_of_refinement(const Options& options) { return options.restart.value_or(8); }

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
  // The columns of a panel have all had a run before, or none has.
  void iterate(const PanelRun& runs) override {
    is_refining_ = runs.columns.front()->goal.earlier_runs > 0;
    if (is_refining_) return refine(runs);
    solve_.run();
    check_convergence(runs);
    // However far off one solve is, refinement may still mend it.
    for (ColumnRun* run : runs.columns)
      if (run->result.stop == Stop::diverged) run->result.stop = Stop::running;
  }

  void refine(const PanelRun& runs) {
    if (!refinement_) refinement_ = make_gmres(input(), restart_of_refinement(*input().options));
    evaluate(refinement_->residual(), r);
    refinement_->run(runs);
    evaluate(d, refinement_->correction());
  }

  Program solve_ = program();
  std::unique_ptr<KrylovMethod> refinement_;  ///< Made at its first use.
  bool is_refining_ = false;
};

std::string describe(const Factorisation& factors) {
  const FactorFacts& facts = factors.facts();
  const Context& place = factors.queue()->context();
  const std::string_view name = facts.kind == Factor::cholesky ? "Cholesky"
                                : facts.kind == Factor::ldl    ? "LDL"
                                                               : "LU";
  std::string note = fmt::format("{} ran on {}{}, in {} order; its factors have {}.", name,
                                 place.is_host() ? "the host" : place.info().name,
                                 facts.is_single ? " in single precision" : "", to_string(facts.ordering),
                                 describe_fill(facts.entries, *factors.matrix()));
  if (const std::string why = factors.why_on_host(); !why.empty())
    note += fmt::format(" The values went to the host, since {}.", why);
  if (facts.has_matching_from_host)
    note += " Its weak diagonal needed a matching, which the host made from the values.";
  if (!facts.perturbed_pivots.empty())
    note += fmt::format(" Small pivots raised: {}.", facts.perturbed_pivots.size());
  if (!facts.zero_pivots.empty())
    note += fmt::format(
        " The matrix is singular: the pivot of row {} (counting from 0) is at rounding level. Such pivots in "
        "all: {}.",
        facts.zero_pivots[0], facts.zero_pivots.size());
  return note;
}

/// The analysis depends on the kind of factors and on the matching, so each set passes it on to the next.
class CompleteFactors final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    FactorSettings settings = factor_settings(input.options);
    settings.may_choose_single = true;
    settings.most_multiplications = input.most_multiplications;
    try {
      const FactorisationPtr factors = factorise(input.csr(), settings, latest().get());
      remember(factors);
      return {.op = inverse_by(factors, IfUnsolved::go_on),
              .note = describe(*factors),
              .is_singular = !factors->facts().zero_pivots.empty(),
              .later_note =
                  [factors, first = &factors->facts()] {
                    return first == &factors->facts()
                               ? std::string()
                               : " Those factors were not good enough. Then " + describe(*factors);
                  },
              .for_other_values = rough_inverse_by(factors)};
    } catch (const TooCostly& costly) {
      return failed(Reason::too_large, fmt::format("Factoring would take about {:.1e} multiplications.",
                                                   costly.multiplications));
    }
  }

 private:
  FactorisationPtr latest() const {
    const UpdateLock lock(mutex_);
    return latest_.lock();
  }

  void remember(const FactorisationPtr& factors) const {
    const UpdateLock lock(mutex_);
    latest_ = factors;
  }

  mutable Mutex mutex_;
  mutable std::weak_ptr<const Factorisation> latest_;
};

PreconditionerKind complete_factors() {
  return {.name = "direct",
          .scope = Scope::one_rank,
          .keeps_symmetry = always,
          .needs_boundary_eliminated = true,
          .options = [](Options& options) { return direct_options(options.direct); },
          .analyse = analyse_as<CompleteFactors>};
}

}  // namespace

FactorSettings factor_settings(const Options& options) {
  FactorSettings settings{options.direct, options.symmetry};
  if (options.progress)
    settings.options.progress = [own = options.direct.progress, of_solver = options.progress](double share) {
      if (own) own(share);
      of_solver({.relative_residual = 1, .factored = share});
    };
  return settings;
}

MethodKind direct_method() {
  return {
      .name = "direct",
      .summary = "Cholesky, LDL or LU, for any matrix",
      .only_precond = Precond::none,
      .why_only = "factors the whole matrix",
      .factorisation = complete_factors,
      .most_vectors = [](const Options& options) { return gmres_vectors(restart_of_refinement(options)); },
      .make = make_as<DirectSolve>};
}

}  // namespace spargo::detail
