#pragma once

#include <spargo/error.hpp>
#include <spargo/report.hpp>

#include "krylov/krylov.hpp"
#include "precond/precond.hpp"
#include "solver/elimination.hpp"
#include "solver/facts.hpp"
#include "solver/null_space.hpp"
#include "solver/plans.hpp"

#include <list>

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

/// `as_given` is for SciPy's methods: no row is eliminated, and only ‖b − Ax‖ is tested, as with an operator.
enum class Rows { examined, as_given };

/// A solver for one set of values: its plans, what was built for them, and the idle workspaces. It only ever
/// gains such things, so an update never disturbs a solve that is running.
class Setup {
 public:
  /// `custom` is the caller's preconditioner, or null.
  Setup(OperatorPtr matrix, Options options, OperatorPtr custom, Rows rows);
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
  /// The matrix in that mode; in the plain one where that is exactly the same.
  Applied matrix_in(Mode mode) const;
  /// As uneven_row_scales, for the matrix in that mode.
  const Array& row_scales(Mode mode) const;
  /// Null where there is none.
  const Elimination* elimination() const { return elimination_ ? &*elimination_ : nullptr; }
  /// The same, for a plan that uses it.
  const Elimination* elimination_for(std::size_t plan) const;
  /// What the plans were chosen for: the reduced matrix, or else the given one.
  OperatorPtr reduced() const { return elimination_ ? elimination_->reduced() : matrix_; }
  /// An operator's functions are not called before a solve, so its declared symmetry is checked at the first.
  void check_operator() const;
  const Options& options() const { return options_; }
  const NullSpace& null_space() const { return null_space_; }
  double seconds() const { return seconds_; }

  const std::vector<Plan>& plans() const { return plans_; }
  /// The first plan whose preconditioner could be built; 0 where there is none.
  std::size_t first_plan() const { return first_plan_; }
  /// Built at first use, and kept.
  const Preconditioner& preconditioner(std::size_t plan) const;

  /// The first plan's, for the caller: it approximates the inverse of the whole matrix, whatever was
  /// eliminated.
  Preconditioner whole_preconditioner() const;

  /// A workspace that goes back to the set-up when it is let go.
  using Lease = std::unique_ptr<Krylov, std::function<void(Krylov*)>>;
  /// With `weighted`, it has weights for the rows.
  Lease lease(std::size_t plan, Mode mode, bool weighted, const QueuePtr& queue) const;

 private:
  struct Workspace {
    std::size_t plan;
    Mode mode;
    bool weighted;
    const Queue* queue;
    std::unique_ptr<Krylov> krylov;
    bool busy;
  };

  /// With an elimination: the matrix that the preconditioners are of, and the one that the caller gets.
  struct Whole {
    OperatorPtr matrix;
    Lazy<Preconditioner> preconditioner = {};
  };

  /// `old` may be null.
  void start(const Setup* old, Reuse reuse);
  void examine_rows();
  /// Whether both fix the same unknowns. If so, the reduced matrices come to share their structure.
  bool keeps_elimination_of(const Setup& old);
  OperatorPtr system_of(std::size_t plan) const { return elimination_for(plan) ? reduced() : matrix_; }
  std::unique_ptr<Krylov> make_workspace(std::size_t plan, Mode mode, bool weighted,
                                         const QueuePtr& queue) const;
  Preconditioner build(const Plan& plan, const OperatorPtr& system, const Analyses& analyses) const;
  Preconditioner build_on_block(const Plan& plan, const MatrixPtr& matrix, const Analyses& analyses) const;

  OperatorPtr matrix_;
  Options options_;
  OperatorPtr custom_;
  Rows rows_;
  std::shared_ptr<const Analyses> analyses_;
  std::optional<Elimination> elimination_;
  std::shared_ptr<const Whole> whole_;
  Array row_scales_;
  Lazy<Array> column_scales_;
  Lazy<bool> operator_checked_;
  Lazy<RowFacts> facts_;
  NullSpace null_space_;
  std::vector<Plan> plans_;
  std::vector<Lazy<Preconditioner>> built_;
  std::size_t first_plan_ = 0;
  double seconds_ = 0;
  mutable Mutex mutex_;
  mutable std::list<Workspace> workspaces_;
};

/// What copies of a Solver share: the current set-up.
class SolverState {
 public:
  explicit SolverState(std::shared_ptr<const Setup> setup) : setup_(std::move(setup)) {}

  std::shared_ptr<const Setup> get() const {
    const UpdateLock lock(mutex_);
    return setup_;
  }

  void set(std::shared_ptr<const Setup> setup) {
    const UpdateLock lock(mutex_);
    setup_.swap(setup);
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<const Setup> setup_;
};

/// What a monitor is really given.
struct Iterate : Progress {
  Term x;  ///< Valid during the call. With GMRES it is that of the latest restart.
};

// Solver's calls for any value type, with their checks.
std::shared_ptr<const Setup> set_up(const OperatorPtr& matrix, const Options& options,
                                    const OperatorPtr& custom, Rows rows = Rows::examined);
std::shared_ptr<const Setup> updated(const Setup& old, OperatorPtr next, Reuse reuse);
Report checked_solve(const Setup& setup, Mode mode, Array b, Array& x, bool x_is_view);
std::vector<Report> checked_solve(const Setup& setup, Mode mode, const Block& b, const Block& x);
OperatorPtr inverse_of(const std::shared_ptr<const Setup>& setup);
OperatorPtr preconditioner_of(const Setup& setup);

/// For a solve whose result is passed on as `what`, such as "a gradient", whether it converged or not.
void warn_if_failed(const Setup& setup, const Report& report, std::string_view what);

/// Solves on x's queue. x has the right length, and does not overlap b.
Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x);
/// For each column.
std::vector<Report> solve(const Setup& setup, Mode mode, const Block& b, const Block& x);

}  // namespace spargo::detail
