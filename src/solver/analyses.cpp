#include "solver/analyses.hpp"

#include "precond/each_rank.hpp"
#include "solver/inner_solver.hpp"

namespace spargo::detail {

const Analyses::Slot& Analyses::slot_of(const PreconditionerKind& kind) const {
  const UpdateLock lock(mutex_);
  return by_name_[kind.name];
}

Preconditioner Analyses::build(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                               const Options& options, Demand demand, double most_multiplications) const {
  const auto build_on = [&](const SparseOperatorPtr& part) {
    const PreconditionerInput input{.matrix = part,
                                    .options = options,
                                    .demand = demand,
                                    .most_multiplications = most_multiplications,
                                    .make_inner_solver = make_inner_solver};
    const auto& analysis = slot_of(kind).get([&] {
      auto made = kind.analyse(input);
      meet(part->height().split);
      return made;
    });
    return analysis->take_values(input);
  };
  return kind.scope == Scope::whole_matrix ? build_on(matrix) : on_each_rank(*matrix, build_on);
}

}  // namespace spargo::detail
