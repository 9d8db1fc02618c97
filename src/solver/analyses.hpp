#pragma once

#include "core/lazy.hpp"
#include "precond/preconditioner.hpp"

#include <map>

namespace spargo::detail {

/// The analyses of one pattern under one set of options, which a solver keeps from one set of values to the
/// next.
class Analyses {
 public:
  /// Analyses the pattern if that kind has not yet, and then gives it the values.
  Preconditioner build(const PreconditionerKind& kind, const SparseOperatorPtr& matrix,
                       const Options& options, Demand demand, double most_multiplications = HUGE_VAL) const;

 private:
  using Slot = Lazy<std::unique_ptr<const Analysis>>;
  const Slot& slot_of(const PreconditionerKind& kind) const;

  mutable Mutex mutex_;
  mutable std::map<std::string_view, Slot> by_name_;
};

}  // namespace spargo::detail
