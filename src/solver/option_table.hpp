#pragma once

// All options, gathered from the registry, and their checks.

#include "core/option.hpp"
#include "device/split.hpp"
#include "precond/preconditioner.hpp"

namespace spargo::detail {

struct OptionGroup {
  std::string name;  ///< That of a preconditioner's struct in Options. It is empty for the other options.
  Scope scope;       ///< All ranks must agree on those that concern the whole matrix.
  OptionList options;

  std::string prefix() const { return name.empty() ? "" : name + '.'; }
};

/// They point into that object. The group with no name comes first.
std::vector<OptionGroup> option_groups(Options& options);

/// Throws for a value that is out of range, and for options that do not go together, at any depth.
void check_options(const Options& options);

/// Throws where options that steer the solve differ between ranks. A monitor on any rank then ends it on all.
void agree_on(Options& options, const SplitPtr& split);

/// Whether the preconditioner, with all that is nested in it, is one Hermitian operator on a Hermitian
/// matrix. It is collective, since each rank may have an inner solver of its own.
bool keeps_symmetry(Precond precond, const Options& options, const SplitPtr& split);

inline double rtol_for(const Options& options, Type type) {
  return options.rtol.value_or(is_double(type) ? 1e-8 : 1e-5);
}

}  // namespace spargo::detail
