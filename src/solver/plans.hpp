#pragma once

#include <spargo/options.hpp>

#include "solver/factor_forecast.hpp"
#include "sparse/matrix.hpp"

#include <cmath>
#include <vector>

namespace spargo::detail {

inline constexpr offset_t default_max_iters = 10000;

/// What must have happened for a plan to get its turn.
enum class When { always, cg_found_indefinite, nothing_has_run };

inline constexpr std::string_view seems_definite = "Hermitian, with a diagonal of one sign";
inline constexpr std::string_view not_definite = "Hermitian, and not definite";

/// The seconds that a plan is predicted to take.
struct Forecast {
  double set_up, solve;

  double total() const { return set_up + solve; }
};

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
  /// For an iteration that competes with the others by cost.
  std::optional<Forecast> forecast = std::nullopt;
  bool is_kept = false;  ///< Its preconditioner was built for earlier values.

  bool is_reviewed() const { return forecast && (is_kept || method != Method::direct); }
};

/// Throws where the options name what that operator does not allow.
void check_options_suit(const LinearOperator& matrix, const Options& options);

/// What to try for a square operator, in order. It makes that check too.
std::vector<Plan> plans_for(const LinearOperator& matrix, const Options& options, const KnownFill& fill);

/// What a solve with no options would start with. It builds nothing.
Plan first_plan(const Matrix& matrix);

}  // namespace spargo::detail
