#include "solver/inner_solver.hpp"

#include "precond/numbering.hpp"
#include "solver/inverse.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

std::string with_note(const std::string& what_it_does, const Preconditioner& built) {
  return built.note.empty() ? what_it_does : what_it_does + ' ' + built.note;
}

Preconditioner applied_once(const SparseOperatorPtr& matrix, const Options& options, Demand demand,
                            const Analyses& analyses) {
  check_symmetry(*matrix, options.symmetry);
  check_options_suit(*matrix, options);
  const PreconditionerKind kind = kind_of_inverse(options.method, options.precond);
  Preconditioner built = analyses.build(kind, matrix, options, demand);
  if (built.op) built.note = with_note(fmt::format("{}, applied once.", kind.name), built);
  return built;
}

Preconditioner solved_iteratively(const SparseOperatorPtr& matrix, const Options& options,
                                  std::shared_ptr<const Analyses> analyses) {
  const auto setup = std::make_shared<const Setup>(matrix, options, std::move(analyses));
  Preconditioner built = in_given_numbering(setup->preconditioner(setup->first_plan()));
  if (!built.op) return built;
  const Plan& plan = setup->plans()[setup->first_plan()];
  built.op = inverse_of(setup, OnFailure::go_on);
  built.note = with_note(
      fmt::format("a solve by {} with precond {}.", to_string(plan.method), to_string(plan.precond)), built);
  return built;
}

class NestedSolver final : public InnerSolver {
 public:
  Preconditioner take_values(const SparseOperatorPtr& matrix, const Options& options,
                             Demand demand) const override {
    const std::shared_ptr<const Analyses> analyses = analyses_for(*matrix);
    if (asks_to_iterate(options)) return solved_iteratively(matrix, options, analyses);
    return applied_once(matrix, options, demand, *analyses);
  }

 private:
  /// Those of the first matrix, unless this one has another pattern, as a coarse level may.
  std::shared_ptr<const Analyses> analyses_for(const SparseOperator& matrix) const {
    const StructurePtr own = matrix.own_block()->structure();
    const StructurePtr& first = first_structure_.get([&] { return StructurePtr(own); });
    const bool differs = first != own && !same_positions(*first, *own);
    return on_any_rank(matrix.height().split, differs) ? std::make_shared<Analyses>() : analyses_;
  }

  Lazy<StructurePtr> first_structure_;
  std::shared_ptr<const Analyses> analyses_ = std::make_shared<Analyses>();
};

}  // namespace

std::unique_ptr<const InnerSolver> make_inner_solver() { return std::make_unique<NestedSolver>(); }

}  // namespace spargo::detail
