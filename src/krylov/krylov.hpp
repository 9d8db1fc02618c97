#pragma once

#include "vector/linear_operator.hpp"

namespace spargo::detail {

/// What a method solves, and the queue that it works on.
struct System {
  Applied A, M;
  QueuePtr queue;
  int restart = 0;
  double omega = 1;
  bool keeps_trail = false;  ///< Whether the goal hears of every iteration.
  bool in_step = false;      ///< Whether it does so before the next one starts.
  /// Where it has memory, the goal is for the norm of the residual times these. The caller fills them in.
  Array row_weights = {};
  bool is_preconditioned = true;  ///< False where M is the identity.
};

/// For a method whose iterates depend on that norm: the system W A, preconditioned by M W⁻¹.
System with_weighted_rows(System system);
/// In every mode, the operator's result times the factors.
OperatorPtr with_scaled_result(OperatorPtr op, Array factors);

/// Why a method's run ended. The device holds it as a real number.
enum class Stop { running, reached, budget, indefinite, breakdown, diverged, asked };

struct Goal {
  double unit = 1;  ///< A power of two near ‖r‖. The method divides r by it, so no square leaves the range.
  double target = 0;    ///< For the residual's norm, in that unit.
  offset_t budget = 0;  ///< Of iterations.
  int restarts = 0;     ///< After a breakdown, in this solve.
  std::function<void(offset_t iterations, double residual)> watch;  ///< Called at each look.
  /// Called for each iteration, where the system keeps a trail. True ends the run.
  std::function<bool(offset_t iterations, double residual)> note;
};

struct Outcome {
  Stop stop = Stop::running;
  offset_t iterations = 0;
  double residual = 1;  ///< The method's own estimate, in the goal's unit.
};

/// A method with its own vectors and recorded programs, for one solve at a time. A run finds a correction
/// from a zero guess; judging it by the true residual, and restarting, are the caller's part.
class Krylov {
 public:
  explicit Krylov(const System& system);
  virtual ~Krylov() = default;

  /// Brings A d near r / unit, and destroys r.
  Outcome run(const Goal& goal);

  /// A program for the caller that shares this method's scratch.
  Program program() const { return Program(system_.queue, scratch_); }
  const Array& residual() const { return r; }
  const Array& correction() const { return d; }
  const Array& row_weights() const { return system_.row_weights; }
  /// The correction between two iterations.
  virtual Term so_far() const { return d; }

 protected:
  Array vector() const { return make_array(system_.queue, type, extent); }
  Array scalar() const { return make_scalar(system_.queue, type); }
  Array real_scalar() const { return make_scalar(system_.queue, real_of(type)); }

  Term weighted(const Term& residual) const {
    return row_weights().memory ? row_weights() * residual : residual;
  }

  /// A program whose statements do nothing once the run has stopped.
  Program loop_body() const { return Program(system_.queue, scratch_, stop); }
  /// A later condition overrides an earlier one.
  void stop_if(Program& program, const Term& truth, Stop why) const;
  /// Counts an iteration that left this residual norm, and applies the goal. A breakdown overrides that.
  void count_iteration(Program& program, const Term& residual, const Term& breakdown = {}) const;

  /// Waits for the device, and tells the goal's watcher.
  Outcome look(const Goal& goal);
  bool looks_every_time(const Program& body) const { return system_.in_step || body.involves_host(); }
  /// Runs the body until it stops.
  Outcome repeat(Program& body, const Goal& goal);

  const Applied A, M;
  const Type type;
  const Extent extent;

 private:
  virtual Outcome iterate(const Goal& goal) = 0;

  System system_;
  std::shared_ptr<Scratch> scratch_ = std::make_shared<Scratch>();
  Array status_, iterations_, estimate_, target_, budget_;
  offset_t noted_ = 0;  ///< The iterations of this run that the goal has heard of.

 protected:
  const Array stop, unit, restarts, r, d;
};

std::unique_ptr<Krylov> make_cg(const System& system);
std::unique_ptr<Krylov> make_bicgstab(const System& system);
std::unique_ptr<Krylov> make_gmres(const System& system);
std::unique_ptr<Krylov> make_minres(const System& system);
std::unique_ptr<Krylov> make_jacobi_method(const System& system);

}  // namespace spargo::detail
