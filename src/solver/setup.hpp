#pragma once

#include <spargo/error.hpp>

#include "core/stopwatch.hpp"
#include "solver/analyses.hpp"
#include "solver/planner.hpp"
#include "solver/repartitioning.hpp"
#include "solver/system_matrix.hpp"
#include "solver/workspace_pool.hpp"

namespace spargo::detail {

/// A solver for one set of values: its plans, what was built for them, and the idle workspaces. It only ever
/// gains such things, so an update, which makes another, never disturbs a solve that is running.
class Setup {
 public:
  /// `custom` is the caller's preconditioner, or null. Throws for bad options.
  Setup(OperatorPtr matrix, Options options, OperatorPtr custom, Rows rows);
  /// For new values on the structure of `old`.
  Setup(OperatorPtr matrix, const Setup& old, Reuse reuse);
  /// For an inner solver, whose options have been checked, and which has its own analyses.
  Setup(OperatorPtr matrix, Options options, std::shared_ptr<const Analyses> analyses);

  // What the caller gave, and its split.
  const OperatorPtr& given() const { return given_; }
  const SparseOperator* given_sparse() const { return dynamic_cast<const SparseOperator*>(given_.get()); }
  SplitPtr given_split() const { return given_->height().split; }
  /// Null where the plans work in the caller's distribution. All that follows is in theirs.
  const Repartitioning* repartitioning() const { return repartitioning_.get(); }

  const SystemMatrix& matrix() const { return matrix_; }
  SplitPtr split() const { return matrix_.split(); }
  const Options& options() const { return options_; }
  double seconds() const { return seconds_; }
  bool is_inner() const { return is_inner_; }

  const std::vector<Plan>& plans() const { return plans_; }
  /// The first plan whose preconditioner could be built; 0 where there is none.
  std::size_t first_plan() const { return first_plan_; }
  /// A plan's preconditioner or factors. They are built at their first use, and kept.
  const Preconditioner& preconditioner(std::size_t plan) const;
  bool is_built(std::size_t plan) const { return built_[plan].if_made() != nullptr; }
  OperatorPtr matrix_of(std::size_t plan) const;
  /// Null where that plan works on the matrix as it was given.
  const Elimination* elimination_for(std::size_t plan) const;

  const Planner& planner() const { return planner_; }
  const KnownFill& fill() const { return analyses_->fill(); }
  /// The plan that worked last, or else the first that can run. Unlike the planner's, this call is not
  /// collective.
  const Plan& next_plan() const { return plans_[planner_.winner().value_or(first_plan_)]; }

  /// The first plan's preconditioner for the caller: it approximates the inverse of the whole matrix,
  /// whatever was eliminated.
  Preconditioner whole_preconditioner() const;

  /// For a plan that has its preconditioner. Its vectors are in that one's numbering.
  Workspace lease(std::size_t plan, Mode mode, const QueuePtr& queue, int columns,
                  bool with_row_weights) const;
  const WorkspacePool& workspaces() const { return workspaces_; }

 private:
  /// With an elimination: the matrix that the preconditioners were built from, and the one that the caller
  /// gets.
  struct Whole {
    OperatorPtr matrix;
    Lazy<Preconditioner> preconditioner = {};
  };

  OperatorPtr working_matrix() const { return repartitioning_ ? repartitioning_->inward(*given_) : given_; }
  OperatorPtr first_working_matrix() const;
  /// `old` is null, or passes on what it has learnt.
  void choose_plans(const Setup* old = nullptr);
  void take_over_plans_of(const Setup& old);
  void build_first_plan();
  Preconditioner build(const Plan& plan, const OperatorPtr& matrix, const Analyses& analyses) const;
  bool may_pass_over(std::size_t plan) const;
  Mode cheapest_equal_mode(std::size_t plan, Mode mode) const;

  Stopwatch since_start_;
  Options options_;
  OperatorPtr custom_, given_;
  std::shared_ptr<const Repartitioning> repartitioning_;
  SystemMatrix matrix_;
  std::shared_ptr<const Analyses> analyses_;
  std::shared_ptr<const Whole> whole_;
  std::vector<Plan> plans_;
  std::vector<Lazy<Preconditioner>> built_;
  std::size_t first_plan_ = 0;
  double seconds_ = 0;
  bool is_inner_ = false;
  Planner planner_{*this};
  WorkspacePool workspaces_;
};

/// For a plan that is passed over. One rank cannot do so alone, so there it throws the error again.
Preconditioner does_not_fit(const OutOfMemory& error, const SplitPtr& split);

}  // namespace spargo::detail
