#pragma once

#include <spargo/options.hpp>

#include "sparse/matrix.hpp"

#include <cmath>
#include <vector>

namespace spargo::detail {

inline constexpr offset_t default_max_iters = 10000;

/// What must have happened for a plan to get its turn.
enum class When { always, cg_found_indefinite, nothing_has_run };

/// A method with a preconditioner.
struct Plan {
  Method method;
  Precond precond;
  std::string_view why;
  /// The iterations after which a later plan is tried instead. At the default, only the options' cap ends it.
  offset_t patience = default_max_iters;
  /// For the direct solver: the prediction beyond which it is passed over.
  double most_multiplications = HUGE_VAL;
  When when = When::always;
};

/// Throws where the options name what that operator does not allow.
void check_options_suit(const LinearOperator& matrix, const Options& options);

/// What to try for a square operator, in order. It makes that check too.
std::vector<Plan> plans_for(const LinearOperator& matrix, const Options& options);

/// What a solve with no options would start with. It builds nothing.
Plan first_plan(const Matrix& matrix);

}  // namespace spargo::detail
