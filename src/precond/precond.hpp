#pragma once

#include <spargo/report.hpp>

#include "precond/ordering.hpp"
#include "sparse/matrix.hpp"

#include <string>

namespace spargo::detail {

/// A preconditioner, or why the matrix does not have this one.
struct Preconditioner {
  OperatorPtr op;
  std::string note = {};               ///< What a Report should say of it: for a failure, the cause.
  Reason reason = Reason::zero_pivot;  ///< Of a failure.
  double shift = 0;
  std::vector<LevelSize> levels = {};
};

/// Where a preconditioner has entries. With an order, its row and column i are the matrix's order[i].
struct FactorPattern {
  StructurePtr structure;
  Buffer<index_t> order = {};
  Buffer<offset_t> blocks = {};  ///< The bounds of its diagonal blocks, where it keeps to such.
};

inline constexpr int largest_jacobi_block = 32, most_modes = 32;

struct Coarsening;

/// What a solver's set-ups share from one set of values to the next.
struct Analyses {
  Lazy<FactorPattern> block_jacobi, ilu0, ic0, iluk, block_ilu;
  Lazy<std::shared_ptr<const std::vector<Coarsening>>> amg;
  Orders orders;
};

Preconditioner identity(const LinearOperator& matrix);
/// With `magnitudes` it is positive definite whatever the diagonal's signs.
Preconditioner jacobi(const Stored& matrix, bool magnitudes = false);
Preconditioner chebyshev(const StoredPtr& matrix, const ChebyshevOptions& options);
Preconditioner block_jacobi(const Matrix& matrix, const BlockJacobiOptions& options, const Analyses& kept);
Preconditioner ilu0(const MatrixPtr& matrix, const Ilu0Options& options, const Analyses& kept);
Preconditioner ic0(const MatrixPtr& matrix, const Ic0Options& options, const Analyses& kept);
Preconditioner iluk(const MatrixPtr& matrix, const IlukOptions& options, const Analyses& kept);
Preconditioner block_ilu(const MatrixPtr& matrix, const BlockIluOptions& options, const Analyses& kept);
Preconditioner ilut(const Matrix& matrix, const IlutOptions& options, const Analyses& kept);

Preconditioner amg(const StoredPtr& matrix, const Options& options, const Analyses& kept);

/// What `build` makes of each rank's own block. It fails on all ranks where it fails on one.
Preconditioner on_each_rank(const Stored& matrix,
                            const std::function<Preconditioner(const MatrixPtr&)>& build);

/// How many rows in turn belong to one node, as the pattern or the values of an elasticity matrix show;
/// else 1.
int unknowns_per_node(const Matrix& matrix, bool hermitian);

/// With only the diagonal entry left of each dense row and its column. It may be the matrix itself.
StoredPtr without_dense_rows(const StoredPtr& matrix);

/// For each row, the other entries' magnitudes over the diagonal's: Inf where that is zero, NaN where all
/// are.
Array off_diagonal_ratios(const Stored& matrix);

/// A column-major copy with the operator's queue and type. Throws unless it has that many rows, and is
/// finite.
Block checked_columns(const ColumnSet& columns, const LinearOperator& like, const Extent& extent,
                      std::string_view name);

/// The entries of the matrix, and zeros, at the pattern's positions. The diagonal is `1 + shift` times as
/// large.
Array values_on(const FactorPattern& pattern, const Matrix& matrix, double shift = 0);

/// The bounds of diagonal blocks: the caller's offsets, after a check, or else blocks of that size.
Buffer<offset_t> block_bounds(const Matrix& matrix, const std::vector<std::int64_t>& offsets, offset_t size);

/// The sign that the real parts of the diagonal share, or 0 where they have none in common.
int sign_of_diagonal(const Stored& matrix);

/// All that can be said cheaply of definiteness.
inline bool may_be_definite(const Stored& matrix) {
  return matrix.is_hermitian() && sign_of_diagonal(matrix) != 0;
}

}  // namespace spargo::detail
