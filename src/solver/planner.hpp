#pragma once

#include "solver/plans.hpp"

#include <set>

namespace spargo::detail {

class Setup;

/// What a solver has learnt from its solves. An update passes it on. The seconds are predicted ones.
struct Experience {
  using Name = std::pair<Method, Precond>;

  /// What iterating has cost, and what the direct solver would have done instead.
  struct Tally {
    double seconds = 0;
    FactorUses uses = {.factorings = 1, .solves = 0};
  };

  /// The life of a preconditioner that is kept while the values drift.
  struct Ageing {
    int updates = 0;
    /// What the further iterations have cost: in all, and with the present values.
    double extra_seconds = 0, latest_extra_seconds = 0;
  };

  std::optional<std::size_t> winner = std::nullopt;  ///< The plan of the latest solve that converged.
  offset_t fresh_iterations = 0;  ///< The winner's, with a preconditioner for the same values.
  double latest_seconds = 0;      ///< Of that solve's iterations.
  std::set<Name> losers = {};
  Tally since_start = {}, since_update = {};
  Ageing ageing = {};
  /// After a kept preconditioner has failed, so many updates keep none. That doubles with each failure.
  int updates_to_wait = 0, next_wait = 1;
};

/// Weighs one set-up's plans against each other while it is used. It does nothing where the preconditioner is
/// named. Many threads may use it at once.
class Planner {
 public:
  explicit Planner(const Setup& setup) : setup_(setup) {}

  /// What the next solve starts with: what worked last, or the factors once iterating has cost as much as
  /// they would.
  /// `columns` are about to be solved.
  std::size_t leading_plan(offset_t columns = 1) const;
  /// Whether one column should go ahead, to show what the others will cost.
  bool wants_trial() const;
  /// From one plan's turn in a solve that converged.
  void learn(std::size_t plan, bool has_won, offset_t iterations, bool was_in_panel) const;
  std::optional<std::size_t> winner() const { return experience().winner; }
  bool has_lost(const Plan& plan) const;

  // For a plan that has its preconditioner.
  double seconds_per_iteration(std::size_t plan) const;
  bool panel_pays(std::size_t plan, int columns) const;
  // For a plan with a forecast, or the direct solver: one solve from where the set-up stands.
  double least_seconds(std::size_t plan) const;
  bool takes_under(std::size_t plan, double budget) const;

  /// For an update that keeps the plans.
  void take_over(const Planner& old);
  /// For an update that has chosen them anew: puts the old leading plan first. Where its preconditioner
  /// should be kept, a plan for that comes before it, and the result is the old plan that has it.
  std::optional<std::size_t> follow(const Planner& old, std::vector<Plan>& plans);
  /// Call it with the plans of a new set-up, before any of the above.
  void start(const std::vector<Plan>& plans);

 private:
  Experience experience() const;
  bool is_active() const;
  CostModel model() const;
  FactorForecast factors(std::size_t plan) const;
  Work work_of_preconditioner(std::size_t plan) const;
  double share_in_panel(std::size_t plan) const;
  double seconds_of_refresh(std::size_t plan) const;
  bool is_set_up_due(const Experience& known) const;
  bool are_factors_due(std::size_t direct, const Experience& known, offset_t columns) const;
  bool is_worth_keeping(std::size_t plan) const;
  Array diagonal_of_origin(std::size_t plan) const;

  const Setup& setup_;
  std::optional<Plan> first_choice_;  ///< From the matrix's properties alone.
  Array kept_diagonal_;               ///< Of the values that a kept preconditioner was built for.
  mutable Mutex mutex_;
  mutable Experience experience_;
};

}  // namespace spargo::detail
