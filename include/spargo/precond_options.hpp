#pragma once

// Each preconditioner's own options. They apply wherever it is used, by name or by the library's choice.

#include <spargo/dense_matrix.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace spargo {

/// Columns of numbers as an option: a copy of a dense matrix or a vector, of any value type and on any
/// device.
class ColumnSet {
 public:
  ColumnSet() = default;
  template <Value T>
  ColumnSet(DenseMatrix<T> columns) : inner_(detail::Access::inner(columns)) {}
  template <Value T>
  ColumnSet(const Vector<T>& column) {
    const Vector<T> copy = column;  // NOLINT(performance-unnecessary-copy-initialization): it is kept.
    inner_ = {detail::slice(detail::Access::inner(copy), 0, copy.size()), copy.size(), 1};
  }

  /// One column of labels.
  ColumnSet(const std::vector<int>& labels);

  std::int64_t rows() const { return inner_.rows; }
  std::int64_t cols() const { return inner_.cols; }

 private:
  friend struct detail::Access;
  detail::Block inner_;
};

template <Value T>
class SparseMatrix;
namespace detail {
class Matrix;
}

/// A sparse matrix as an option, of any value type and on any device.
class AnyMatrix {
 public:
  AnyMatrix() = default;
  template <Value T>
  AnyMatrix(const SparseMatrix<T>& matrix) : inner_(detail::Access::inner(matrix)) {}

  std::int64_t rows() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::Matrix> inner_;
};

struct Options;

/// The options of a solver within a preconditioner, as in `.inner = Options{.method = Method::direct}`. Where
/// they name only a preconditioner, or method direct, that is applied once. An iterative method, a tolerance
/// or a cap on the iterations asks for an inner solve, which calls for GMRES outside.
class InnerOptions {
 public:
  InnerOptions() = default;
  InnerOptions(Options options);

  bool empty() const { return options_ == nullptr; }
  /// The defaults where it is empty.
  Options get() const;

 private:
  std::shared_ptr<const Options> options_;
};

struct BlockJacobiOptions {
  /// Rows in a block, from 1 to 32. By default the unknowns of a node, where the pattern shows them; else 4.
  std::optional<std::int64_t> size = std::nullopt;
  /// Instead of a size: block k has the rows from offsets[k] up to offsets[k + 1].
  std::vector<std::int64_t> offsets = {};
};

/// A polynomial in D⁻¹A, with D the diagonal, that is fitted to the eigenvalues from `lowest` to `highest`.
struct ChebyshevOptions {
  int degree = 4;                                ///< The products with A in one use, from 1 to 100.
  std::optional<double> lowest = std::nullopt;   ///< By default a 30th of the highest.
  std::optional<double> highest = std::nullopt;  ///< By default estimated.
};

struct Ilu0Options {
  /// Orders the rows by colour. A use then takes few steps on a GPU, and the solve takes more iterations.
  bool multicolour = false;
  /// From 1 to 100: that many Jacobi sweeps stand in for each triangular solve.
  int sweeps = 0;
};

/// These are as for ILU(0).
struct Ic0Options {
  bool multicolour = false;
  int sweeps = 0;
};

struct IlukOptions {
  int levels = 1;  ///< Of fill, from 0 to 100.
  bool multicolour = false;
  int sweeps = 0;
};

struct IlutOptions {
  /// Entries under this share of their row's largest are dropped. It is raised where `fill` demands that.
  double drop = 1e-5;
  double fill = 10;     ///< The factors have at most this many times the entries of A; 1 or more.
  bool scale = true;    ///< Scales rows and columns so that their largest entries are 1.
  bool match = true;    ///< Moves large entries to the diagonal.
  bool reorder = true;  ///< Takes the rows in an order that leaves little fill.
  /// A pivot under this share of its row's largest entry is raised to that.
  double pivot_floor = 1e-4;
  int sweeps = 0;
};

/// ILU(k) of each diagonal block on its own.
struct BlockIluOptions {
  /// Rows in a block. By default a 64th of all, and at least 256.
  std::optional<std::int64_t> size = std::nullopt;
  /// Instead of a size: block k has the rows from offsets[k] up to offsets[k + 1].
  std::vector<std::int64_t> offsets = {};
  int levels = 0;
  bool multicolour = false;
  int sweeps = 0;
};

/// For a Hermitian matrix `automatic` is Chebyshev; on the finest level it is `fsai`, a factorised sparse
/// approximate inverse, where the diagonal is weak, as with quadratic elements. For any other it is a form of
/// ℓ1-Jacobi.
enum class Smoother { automatic, chebyshev, l1_jacobi, fsai };

/// Algebraic multigrid by smoothed aggregation.
struct AmgOptions {
  /// The rows of a node, which follow each other; up to 32. By default the coordinates or the pattern show
  /// it.
  std::optional<int> block_size = std::nullopt;
  /// For elasticity: a row for each node, and a column for each of 2 or 3 axes. They give the rigid-body
  /// modes.
  ColumnSet coordinates = {};
  /// Instead: up to 32 vectors that A nearly maps to zero. By default a constant for each unknown of a node.
  ColumnSet near_null_space = {};
  /// A connection is strong where it has this share of its row's strongest, from 0 to 1. By default 0.25, or
  /// 0.5 where A is not Hermitian.
  std::optional<double> strength = std::nullopt;
  Smoother smoother = Smoother::automatic;
  int steps = 2;  ///< Of the smoother, each way, from 1 to 100; twice that from the third level.
  /// A level of at most this many rows is the coarsest. Up to 1,000, unless there is a `coarse_solver`.
  int coarse_size = 128;
  bool single_precision = true;  ///< Stores the levels so where their range allows.
  /// For the coarsest level, in place of its dense inverse.
  InnerOptions coarse_solver = {};
};

/// `restricted` drops each subdomain's results in its overlap, and `symmetric` adds them up. `automatic` is
/// symmetric for CG and MINRES, and restricted for any other method.
enum class SchwarzVariant { automatic, restricted, symmetric };

/// Additive Schwarz. A subdomain is a block of rows with its overlap.
struct SchwarzOptions {
  /// Rows in a block. By default a 64th of all, and at least 256, in whole nodes.
  std::optional<std::int64_t> size = std::nullopt;
  /// Instead of a size: block k has the rows from offsets[k] up to offsets[k + 1].
  std::vector<std::int64_t> offsets = {};
  int overlap = 1;  ///< The layers of neighbours that each block takes on, from 0 to 100.
  SchwarzVariant variant = SchwarzVariant::automatic;
  /// The solver on the subdomains. By default ILU(0), or IC(0) for CG and MINRES.
  InnerOptions inner = {};
  /// Adds a second level, which has the near-null vectors of `amg` on each block of rows.
  bool coarse_space = false;
};

/// Symmetric successive over-relaxation.
struct SsorOptions {
  double omega = 1;  ///< The relaxation factor, above 0 and below 2. With 1 it is symmetric Gauss-Seidel.
};

/// For a saddle point, whose fields are those of Options::fields.
struct SchurOptions {
  /// A matrix like the Schur complement, of either sign, with a row for each of the second field's.
  AnyMatrix approximation = {};
  /// The solvers on the first field, and on that approximation.
  std::array<InnerOptions, 2> blocks = {};
};

/// The auxiliary-space preconditioner for lowest-order edge elements.
struct AmsOptions {
  /// A row for each edge, with −1 and 1 in the columns of the nodes that it goes from and to.
  AnyMatrix gradient = {};
  /// A row for each node, and a column for each of 2 or 3 axes.
  ColumnSet coordinates = {};
};

}  // namespace spargo
