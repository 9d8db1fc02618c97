#pragma once

#include <spargo/options.hpp>

#include "sparse/matrix.hpp"

#include <limits>
#include <vector>

namespace spargo::detail {

inline constexpr offset_t default_max_iters = 10000;

/// What must have happened for a plan to get its turn.
enum class When { always, cg_found_indefinite, nothing_has_run };

struct Plan {
  Method method;
  Precond precond;
  std::string_view why;
  /// The iterations after which a later plan is tried instead.
  offset_t patience = default_max_iters;
  /// For the direct solver: the predicted multiplications beyond which it is passed over.
  double most_work = std::numeric_limits<double>::infinity();
  When when = When::always;
};

void check_square(const LinearOperator& matrix);

/// What to try for a square operator, in order. Throws where the options do not suit the operator.
std::vector<Plan> plans_for(const LinearOperator& matrix, const Options& options);

/// What a solve with no options would start with. It builds nothing.
Plan first_plan(const Matrix& matrix);

}  // namespace spargo::detail
