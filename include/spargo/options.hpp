#pragma once

#include <spargo/factor_options.hpp>
#include <spargo/precond_options.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace spargo {

enum class Method { automatic, cg, bicgstab, gmres, jacobi, minres, direct, cocg };

/// `custom` is what a Report says of a preconditioner that the caller supplied.
enum class Precond {
  automatic,
  none,
  custom,
  jacobi,
  block_jacobi,
  chebyshev,
  ilu0,
  ic0,
  iluk,
  ilut,
  block_ilu,
  amg,
  schwarz,
  ssor,
  schur,
  ams,
};

/// For real values `hermitian` and `symmetric` are the same. `general` makes no use of any symmetry.
enum class Symmetry { automatic, general, symmetric, hermitian };

/// Whether a solver moves the rows of a distributed matrix to other ranks, inside. `automatic` does so where
/// that cuts far fewer entries.
enum class Repartition { automatic, never, always };

/// What Solver::update keeps.
enum class Reuse {
  nothing,     ///< Set up as a new Solver would.
  structure,   ///< Keep what depends on the pattern alone, and redo the numbers.
  everything,  ///< Take the new matrix, and keep the old preconditioner.
};

/// Where a running solve stands. The residual is the method's own estimate.
struct Progress {
  std::int64_t iterations = 0;
  double relative_residual = 0;
  /// While the direct solver factors, the share of its operations that are done.
  std::optional<double> factored = std::nullopt;
};

/// An empty optional leaves the choice to the library.
struct Options {
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  /// Converged means ‖b − Ax‖ ≤ max(rtol ‖b‖, atol), and the same within a factor of 10 once each row is
  /// divided by its largest entry. By default 1e-8, or 1e-5 in single precision, or else as far as rounding
  /// allows.
  std::optional<double> rtol = std::nullopt;
  double atol = 0;
  /// For the whole solve. By default 10,000 for each plan that is tried.
  std::optional<std::int64_t> max_iters = std::nullopt;
  /// GMRES's iterations between restarts, from 1 to 1,000. By default 30.
  std::optional<int> restart = std::nullopt;
  /// Called on the solving thread every few iterations, and some times a second while it factors.
  std::function<void(const Progress&)> progress = nullptr;
  /// The weight of method jacobi, above 0 and below 2. By default 1.
  std::optional<double> omega = std::nullopt;
  /// Called on the solving thread after each iteration; true ends the solve. A GPU waits for each call.
  std::function<bool(const Progress&)> monitor = nullptr;
  /// Fills in Report::history.
  bool history = false;

  BlockJacobiOptions block_jacobi = {};
  ChebyshevOptions chebyshev = {};
  Ilu0Options ilu0 = {};
  Ic0Options ic0 = {};
  IlukOptions iluk = {};
  IlutOptions ilut = {};
  BlockIluOptions block_ilu = {};
  AmgOptions amg = {};

  /// Vectors that A maps to zero, such as the constant of a pure Neumann problem. x is made orthogonal to
  /// them.
  ColumnSet null_space = {};
  /// By default it is found from the entries, to within rounding. One that the matrix lacks is refused.
  Symmetry symmetry = Symmetry::automatic;

  SchwarzOptions schwarz = {};
  SsorOptions ssor = {};
  DirectOptions direct = {};
  /// For a saddle point: a whole number from 0 for each row. The constraints' rows have a label of their own,
  /// which is the highest unless their diagonal is zero. By default they are the rows with a zero on the
  /// diagonal.
  ColumnSet fields = {};
  SchurOptions schur = {};
  AmsOptions ams = {};
  Repartition repartition = Repartition::automatic;
};

inline InnerOptions::InnerOptions(Options options)
    : options_(std::make_shared<const Options>(std::move(options))) {}

inline Options InnerOptions::get() const { return options_ ? *options_ : Options(); }

/// Names as the command and JSON spell them. The parsers throw an Error that lists the choices.
std::string_view to_string(Method method);
std::string_view to_string(Precond precond);
std::string_view to_string(Symmetry symmetry);
Symmetry parse_symmetry(std::string_view name);
Method parse_method(std::string_view name);
Precond parse_precond(std::string_view name);
Smoother parse_smoother(std::string_view name);

}  // namespace spargo
