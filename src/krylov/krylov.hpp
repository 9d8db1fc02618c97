#pragma once

// What a method's file must provide. A method only brings A d near r, from d = 0. The driver in solver/
// recomputes the true residual, decides whether x + d is better, and restarts.
//
// A method is written as for one right-hand side. Its vectors and scalars may be panels, and each column then
// goes on until its own stop flag is set.

#include "precond/preconditioner.hpp"

#include <span>

namespace spargo::detail {

/// What a method solves, and the queue that it works on.
struct MethodInput {
  Applied A, M;
  QueuePtr queue;
  const Options* options;  ///< It outlives the method.
  int columns = 1;
  /// Where it has memory, the goal is for the norm of the residual times these. The driver fills them in.
  Array row_weights = {};
  bool is_preconditioned = true;  ///< False where M is the identity.
};

/// Why a method's run ended. The device holds it as a real number.
enum class Stop {
  running,  ///< Where a run ends with this, the method wants a restart.
  reached,
  out_of_iterations,
  indefinite,
  breakdown,
  diverged,
  asked,     ///< By the monitor.
  too_slow,  ///< By the goal's review.
};

/// When a run is to end, and who hears of it meanwhile.
struct Goal {
  double unit = 1;  ///< A power of two near ‖r‖. The method divides r by it, so no square leaves the range.
  double target = 0;  ///< For the residual's norm, in that unit.
  offset_t most_iterations = 0;
  int earlier_runs = 0;        ///< Of this method, for this right-hand side.
  int earlier_breakdowns = 0;  ///< Among those.
  /// Called at each convergence check on the host, for a panel's first column that runs. It may be null.
  std::function<void(offset_t iterations, double residual)> on_check;
  /// Called for each iteration, where the options ask for a history or have a monitor. True ends the run.
  std::function<bool(offset_t iterations, double residual)> on_iteration;
  /// Called at fixed counts of iterations, from `first_review` on. True ends the run. It may be null.
  std::function<bool(offset_t iterations, double residual)> is_too_slow;
  offset_t first_review = 0;
};

struct RunResult {
  Stop stop = Stop::running;
  offset_t iterations = 0;
  double residual = 1;  ///< The method's own estimate, in the goal's unit.
};

/// One column's run of a method.
struct ColumnRun {
  Goal goal;
  RunResult result = {};
  offset_t reported_iterations = 0;  ///< Those that the goal has heard of.

  bool is_running() const { return result.stop == Stop::running; }
};

class KrylovMethod;
/// A method with its vectors and recorded programs. It goes back to its pool when it is let go.
using Workspace = std::unique_ptr<KrylovMethod, std::function<void(KrylovMethod*)>>;

/// The runs of a panel's first columns. Any further column is a copy of the first, and counts for nothing.
struct PanelRun {
  std::vector<ColumnRun*> columns = {};
  /// Gives the same method for fewer columns.
  std::function<Workspace(int columns)> lease_narrower = nullptr;

  bool is_running() const { return std::ranges::any_of(columns, &ColumnRun::is_running); }
};

/// A method with its own vectors and recorded programs: the workspace of one solve at a time. Its scalars and
/// its stop flag stay on the device, so the host can queue many iterations between two convergence checks.
class KrylovMethod {
 public:
  explicit KrylovMethod(const MethodInput& input);
  virtual ~KrylovMethod() = default;

  /// Brings A d near r / unit, and destroys r.
  void run(const PanelRun& runs);

  int columns() const { return input_.columns; }
  const Array& residual() const { return r; }
  const Array& correction() const { return d; }
  const Array& row_weights() const { return input_.row_weights; }
  /// Between two iterations of a run.
  virtual Term correction_so_far() const { return d; }

 protected:
  const MethodInput& input() const { return input_; }
  // These three are the state that a column takes along to a narrower panel.
  Array vector() { return state_.emplace_back(make_array(input_.queue, type, extent, columns())); }
  Array scalar() { return state_.emplace_back(make_scalar(input_.queue, type, columns())); }
  Array real_scalar() { return state_.emplace_back(make_scalar(input_.queue, real_of(type), columns())); }
  /// M x for the statements that follow, and for later programs: a formula, or else a vector of the state.
  Term preconditioned(Program& program, const Array& x);
  const std::vector<Array>& state() const { return state_; }

  Term weighted(const Term& residual) const {
    return row_weights().memory ? row_weights() * residual : residual;
  }

  /// A program that shares this method's scratch.
  Program program() const { return Program(input_.queue, scratch_); }
  /// A program whose statements do nothing once the run has stopped.
  Program loop_body() const { return Program(input_.queue, scratch_, stop); }
  /// A later condition overrides an earlier one.
  void stop_if(Program& program, const Term& truth, Stop why) const;
  /// Counts an iteration that left this residual norm, and stops as the goal says. A breakdown overrides
  /// that.
  void count_iteration(Program& program, const Term& residual, const Term& is_breakdown = {}) const;

  /// Waits for the device, reads the status, and makes the goals' calls.
  void check_convergence(const PanelRun& runs);
  /// Whether a check must follow each run of the body, or costs nothing there.
  bool checks_every_iteration(const Program& body) const;

  const Applied A, M;
  const Type type;
  const Extent extent;

 private:
  virtual void iterate(const PanelRun& runs) = 0;
  bool keeps_history() const { return input_.options->history || input_.options->monitor; }

  MethodInput input_;
  std::shared_ptr<Scratch> scratch_ = std::make_shared<Scratch>();
  std::vector<Array> state_;
  Array preconditioned_;
  Array status_, iterations_, estimate_, target_, most_iterations_;

 protected:
  const Array stop, unit, earlier_breakdowns;  ///< Scalars.
  const Array r, d;
};

/// The first count of iterations from `least` on at which the goal has a review.
offset_t next_review(offset_t least, const Goal& goal);

template <class OwnMethod>
std::unique_ptr<KrylovMethod> make_as(const MethodInput& input) {
  return std::make_unique<OwnMethod>(input);
}

/// What one iteration does, for the automatic choice.
struct IterationCounts {
  double products = 1;             ///< With A, and as many with M.
  double vectors = 8, passes = 2;  ///< What it reads or writes beside those, and in how many passes.
};

/// All that the library knows of one method. solver/registry.cpp lists them.
struct MethodKind {
  std::string_view name;
  std::string_view summary = {};  ///< One sentence with no full stop, for the manual.
  Demand demand = Demand::nothing;
  /// For a method that allows no choice of M: what a Report says of M, and why. It then needs a sparse
  /// matrix.
  std::optional<Precond> only_precond = std::nullopt;
  std::string_view why_only = {};
  /// For a direct method: the factorisation, which takes the place of M.
  PreconditionerKind (*factorisation)() = nullptr;
  /// Its iterates get better even where their residuals do not, so after a stop the last one is the answer.
  bool minimises_error = false;
  /// It reads Goal::earlier_breakdowns, so a restart from the same residual may go better.
  bool varies_after_breakdown = false;
  /// False where callers count on its formula for the matrix as they gave it.
  bool eliminates_boundary_rows = true;
  IterationCounts iteration = {};
  /// The vectors that it may hold for each column. Null stands for a short recurrence's few.
  int (*most_vectors)(const Options&) = nullptr;
  /// As for a preconditioner. These options have no prefix.
  OptionList (*options)(Options&) = nullptr;
  void (*check)(const Options&) = nullptr;
  std::unique_ptr<KrylovMethod> (*make)(const MethodInput&) = nullptr;
};

}  // namespace spargo::detail
