#pragma once

// What a preconditioner's file must provide. docs/extending.md goes through an example.

#include <spargo/report.hpp>

#include "core/option.hpp"
#include "precond/work.hpp"
#include "sparse/matrix.hpp"
#include "sparse/renumbering.hpp"

#include <cmath>
#include <string>

namespace spargo::detail {

/// A preconditioner for one set of values, or why the matrix does not have this one.
struct Preconditioner {
  OperatorPtr op;                       ///< The approximate inverse. Null after a failure.
  std::string note = {};                ///< Sentences for the Report. After a failure they give the cause.
  Reason failure = Reason::zero_pivot;  ///< Read only where `op` is null.
  double shift = 0;                     ///< For Report::shift.
  std::vector<LevelSize> levels = {};   ///< For Report::levels.
  /// It has shown that the matrix is singular, which is then the reason for a failed solve.
  bool is_singular = false;
  /// What is to be added to `note` by now, where a preconditioner may change its ways while it is used.
  std::function<std::string()> later_note = nullptr;
  Work work =
      {};  ///< Of one use, for the automatic choice. It may be left out where that is at most a product's.
  /// A cheaper form that serves as well once the values have changed. It may be null.
  OperatorPtr for_other_values = nullptr;
  /// The solver fills these in where it has renumbered the matrix. `op` is then in that numbering.
  RenumberingPtr numbering = nullptr;
  MatrixPtr renumbered = nullptr;
  /// And these, for the Attempt.
  double seconds = 0;
  std::int64_t bytes = 0;
};

/// A numerical failure is a result, since the solver may go on to another plan.
inline Preconditioner failed(Reason reason, std::string cause) { return {nullptr, std::move(cause), reason}; }

/// What the method that will use a preconditioner needs of it.
enum class Demand {
  nothing,
  hermitian,               ///< As CG does, which is for a definite matrix.
  hermitian_and_definite,  ///< As MINRES does, although the matrix may be indefinite.
};

/// A whole solver within a preconditioner, for a matrix that the latter has made. It keeps its own analyses.
class InnerSolver {
 public:
  virtual ~InnerSolver() = default;
  /// An approximate inverse, as InnerOptions describes it. The options must name a solver.
  virtual Preconditioner take_values(const SparseOperatorPtr& matrix, const Options& options,
                                     Demand demand) const = 0;
};

/// Whether inner options ask for an iteration, and not for one use of a preconditioner or of the factors.
inline bool asks_to_iterate(const Options& inner) {
  const bool names_iterative_method = inner.method != Method::automatic && inner.method != Method::direct;
  return names_iterative_method || inner.rtol || inner.atol > 0 || inner.max_iters;
}

/// Where inner options do not, the outer preconditioner fills in its own default.
inline bool names_a_solver(const Options& inner) {
  return inner.method != Method::automatic || inner.precond != Precond::automatic || asks_to_iterate(inner);
}

/// What both steps of a preconditioner are given. It is valid only during the call.
struct PreconditionerInput {
  /// Square and finite. With Scope::own_block it is not distributed, and is the same object as `csr()`.
  SparseOperatorPtr matrix;
  const Options& options;  ///< Already checked.
  Demand demand;
  /// A set-up that is predicted to take more multiplications may fail as `too_large`.
  double most_multiplications;
  /// The factory that solver/ supplies. Call it in the analysis, once for each inner solver.
  std::unique_ptr<const InnerSolver> (*make_inner_solver)();
  /// What the matrix has gone through, or null. Options that have a row for each of its rows have not.
  const Renumbering* numbering = nullptr;

  /// The entries in this rank's own rows and columns.
  MatrixPtr csr() const { return matrix->own_block(); }
};

/// What a preconditioner has worked out from a pattern. Its constructor is the first step, and take_values
/// the second. Solver::update keeps it, and many threads may use it at once, so it never changes.
class Analysis {
 public:
  virtual ~Analysis() = default;
  /// For a matrix on the pattern that was analysed.
  virtual Preconditioner take_values(const PreconditionerInput& input) const = 0;
};

/// The first step of a kind whose analysis is that class. One with nothing to analyse needs no constructor.
template <class OwnAnalysis>
std::unique_ptr<const Analysis> analyse_as(const PreconditionerInput& input) {
  if constexpr (std::is_constructible_v<OwnAnalysis, const PreconditionerInput&>) {
    return std::make_unique<OwnAnalysis>(input);
  } else {
    return std::make_unique<OwnAnalysis>();
  }
}

/// What a preconditioner sees of a distributed matrix.
enum class Scope {
  own_block,  ///< Each rank's diagonal block on its own, so the preconditioner needs to know nothing of MPI.
  whole_matrix,  ///< All of it. Both steps are then collective.
  overlapping,   ///< The same, but each rank may have options of its own.
  one_rank,      ///< Rank 0 gets all of it, as a matrix that is not distributed.
};

inline bool always(const Options&) { return true; }
inline bool never(const Options&) { return false; }

/// All that the library knows of one preconditioner. solver/registry.cpp lists them.
struct PreconditionerKind {
  std::string_view name;          ///< As the command spells it. With `_` for `-`, it also names its options.
  std::string_view summary = {};  ///< One sentence with no full stop, for the manual.
  Scope scope = Scope::own_block;
  /// Whether it is Hermitian where the matrix is and the method demands it. If so, `auto` may pair it with
  /// CG.
  bool (*keeps_symmetry)(const Options&) = never;
  /// Solver::preconditioner() normally builds it again with the boundary rows in place, so that the caller
  /// gets its textbook formula. With this, it extends the one that was built without them.
  bool needs_boundary_eliminated = false;
  /// For one that does not depend on the order of the rows: a faster numbering for a large matrix, or null
  /// where none would pay. The solver then builds it and iterates in that one.
  RenumberingPtr (*renumber)(const MatrixPtr&, const Options&) = nullptr;
  /// Points to its members in that object. Each is checked against its range.
  OptionList (*options)(Options&) = nullptr;
  /// Throws for options that are in range, but do not go together.
  void (*check)(const Options&) = nullptr;
  std::unique_ptr<const Analysis> (*analyse)(const PreconditionerInput&) = nullptr;
};

}  // namespace spargo::detail
