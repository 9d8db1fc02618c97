#pragma once

#include "core/lazy.hpp"
#include "precond/preconditioner.hpp"
#include "solver/factor_forecast.hpp"

#include <map>

namespace spargo::detail {

/// The analyses of one pattern under one set of options, which a solver keeps from one set of values to the
/// next.
class Analyses {
 public:
  /// Analyses the pattern if that kind has not yet, and then gives it the values.
  Preconditioner build(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                       const Options& options, Demand demand, double most_multiplications = HUGE_VAL,
                       const RenumberingPtr& numbering = nullptr) const;
  /// The same in a faster numbering, where the kind has one for this matrix.
  Preconditioner build_renumbered(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                                  const Options& options, Demand demand, double most_multiplications) const;

  const KnownFill& fill() const { return fill_; }

 private:
  using Slot = Lazy<std::unique_ptr<const Analysis>>;
  const Slot& slot_of(const PreconditionerKind& kind) const;
  const Lazy<RenumberingPtr>& numbering_of(const PreconditionerKind& kind) const;

  KnownFill fill_;
  mutable Mutex mutex_;
  mutable std::map<std::string_view, Slot> by_name_;
  mutable std::map<decltype(PreconditionerKind::renumber), Lazy<RenumberingPtr>> numberings_;
};

}  // namespace spargo::detail
