#include "solver/analyses.hpp"

#include "precond/each_rank.hpp"
#include "solver/inner_solver.hpp"

namespace spargo::detail {

const Analyses::Slot& Analyses::slot_of(const PreconditionerKind& kind) const {
  const UpdateLock lock(mutex_);
  return by_name_[kind.name];
}

Preconditioner Analyses::build(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                               const Options& options, Demand demand, double most_multiplications,
                               const RenumberingPtr& numbering) const {
  const auto build_on = [&](const SparseOperatorPtr& part) {
    const PreconditionerInput input{.matrix = part,
                                    .options = options,
                                    .demand = demand,
                                    .most_multiplications = most_multiplications,
                                    .make_inner_solver = make_inner_solver,
                                    .numbering = numbering.get()};
    const auto& analysis = slot_of(kind).get([&] {
      auto made = kind.analyse(input);
      meet(part->height().split);
      return made;
    });
    return analysis->take_values(input);
  };
  switch (kind.scope) {
    case Scope::own_block: return on_each_rank(*matrix, build_on);
    case Scope::one_rank: return on_one_rank(*matrix, build_on, options.method == Method::automatic);
    default: return build_on(matrix);
  }
}

const Lazy<RenumberingPtr>& Analyses::numbering_of(const PreconditionerKind& kind) const {
  const UpdateLock lock(mutex_);
  return numberings_[kind.renumber];
}

Preconditioner Analyses::build_renumbered(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                                          const Options& options, Demand demand,
                                          double most_multiplications) const {
  const auto whole = std::dynamic_pointer_cast<const Matrix>(matrix);
  const RenumberingPtr numbering = numbering_of(kind).get([&] {
    return kind.renumber && whole && !is_past_renumbering(*whole) ? kind.renumber(whole, options) : nullptr;
  });
  if (!numbering) return build(kind, matrix, options, demand, most_multiplications);

  const MatrixPtr renumbered = numbering->inward(whole);
  Preconditioner built = build(kind, renumbered, options, demand, most_multiplications, numbering);
  // The note of a failure may name a row, which must be the caller's.
  if (!built.op) return Analyses().build(kind, matrix, options, demand, most_multiplications);
  built.numbering = numbering;
  built.renumbered = renumbered;
  return built;
}

}  // namespace spargo::detail
