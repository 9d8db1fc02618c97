#pragma once

#include <spargo/error.hpp>
#include <spargo/report.hpp>

#include "krylov/krylov.hpp"
#include "precond/precond.hpp"
#include "solver/facts.hpp"
#include "solver/null_space.hpp"
#include "solver/plans.hpp"

#include <list>
#include <mutex>

namespace spargo::detail {

/// Throws for a value that is out of range.
void check_options(const Options& options);

/// Throws where options that steer the solve differ between ranks. A monitor on any rank then ends it on all.
void agree_on(Options& options, const SplitPtr& split);

inline double rtol_for(const Options& options, Type type) {
  return options.rtol.value_or(is_double(type) ? 1e-8 : 1e-5);
}

/// For a plan that is passed over. One rank cannot do so alone, so there it throws the error again.
Preconditioner does_not_fit(const OutOfMemory& error, const SplitPtr& split);

/// A solver for one set of values: its plans, what was built for them, and the idle workspaces. It only ever
/// gains such things, so an update never disturbs a solve that is running.
class Setup {
 public:
  /// `custom` is the caller's preconditioner, or null.
  Setup(OperatorPtr matrix, Options options, OperatorPtr custom);
  /// For new values on the structure of `old`.
  Setup(OperatorPtr matrix, const Setup& old, Reuse reuse);

  const OperatorPtr& matrix() const { return matrix_; }
  /// Null for any other operator.
  const Stored* sparse() const { return dynamic_cast<const Stored*>(matrix_.get()); }
  SplitPtr split() const { return matrix_->height().split; }
  /// Only of a sparse matrix.
  const RowFacts& facts() const {
    return facts_.get([&] { return row_facts(*sparse()); });
  }
  const Options& options() const { return options_; }
  const NullSpace& null_space() const { return null_space_; }
  double seconds() const { return seconds_; }

  const std::vector<Plan>& plans() const { return plans_; }
  /// The first plan whose preconditioner could be built; 0 where there is none.
  std::size_t first_plan() const { return first_plan_; }
  /// Built at first use, and kept.
  const Preconditioner& preconditioner(std::size_t plan) const;

  /// A workspace that goes back to the set-up when it is let go.
  using Lease = std::unique_ptr<Krylov, std::function<void(Krylov*)>>;
  Lease lease(std::size_t plan, Mode mode, const QueuePtr& queue) const;

 private:
  struct Workspace {
    std::size_t plan;
    Mode mode;
    const Queue* queue;
    std::unique_ptr<Krylov> krylov;
    bool busy;
  };

  /// With `kept`, its plans and preconditioners stay.
  void start(const Setup* kept);
  Preconditioner build(const Plan& plan) const;
  Preconditioner build_on_block(const Plan& plan, const MatrixPtr& matrix) const;

  OperatorPtr matrix_;
  Options options_;
  OperatorPtr custom_;
  std::shared_ptr<const Analyses> analyses_;
  Lazy<RowFacts> facts_;
  NullSpace null_space_;
  std::vector<Plan> plans_;
  std::vector<Lazy<Preconditioner>> built_;
  std::size_t first_plan_ = 0;
  double seconds_ = 0;
  mutable std::mutex mutex_;
  mutable std::list<Workspace> workspaces_;
};

/// What copies of a Solver share: the current set-up.
class SolverState {
 public:
  explicit SolverState(std::shared_ptr<const Setup> setup) : setup_(std::move(setup)) {}

  std::shared_ptr<const Setup> get() const {
    const std::lock_guard lock(mutex_);
    return setup_;
  }

  void set(std::shared_ptr<const Setup> setup) {
    const std::lock_guard lock(mutex_);
    setup_.swap(setup);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Setup> setup_;
};

/// What a monitor is really given.
struct Iterate : Progress {
  Term x;  ///< Valid during the call. With GMRES it is that of the latest restart.
};

// Solver's calls for any value type, with their checks.
std::shared_ptr<const Setup> set_up(const OperatorPtr& matrix, const Options& options,
                                    const OperatorPtr& custom);
std::shared_ptr<const Setup> updated(const Setup& old, OperatorPtr next, Reuse reuse);
Report checked_solve(const Setup& setup, Mode mode, Array b, Array& x, bool x_is_view);
std::vector<Report> checked_solve(const Setup& setup, Mode mode, const Block& b, const Block& x);
OperatorPtr inverse_of(const std::shared_ptr<const Setup>& setup);
OperatorPtr preconditioner_of(const Setup& setup);

/// Solves on x's queue. x has the right length, and does not overlap b.
Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x);
/// For each column.
std::vector<Report> solve(const Setup& setup, Mode mode, const Block& b, const Block& x);

}  // namespace spargo::detail
