#pragma once

// One set of factors, whatever made them. W is double or its complex kind, and the factors may be in single
// precision.

#include <spargo/factor_options.hpp>
#include <spargo/types.hpp>

#include "direct/determinant.hpp"

#include <memory>

namespace spargo::detail {

struct Symbolic;

/// After scaling, a smaller pivot may be the rounding error of double precision, magnified by a long null
/// vector.
inline constexpr double suspect_pivot = 1e-9;

struct FactorFacts {
  Factor kind = Factor::lu;
  Ordering ordering = Ordering::automatic;
  bool is_hermitian = false, is_single = false;
  /// Some pivots failed the threshold test and were taken all the same, so the factors may be far off.
  bool has_forced_pivots = false;
  offset_t entries = 0;
  std::vector<std::int64_t> zero_pivots = {}, perturbed_pivots = {};  ///< Their rows in A, ascending.
};

template <class W>
class DirectFactors {
 public:
  virtual ~DirectFactors() = default;
  /// With no refinement. b and x may be the same.
  virtual void solve(Mode mode, ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  virtual LogDeterminant log_determinant() const = 0;

  FactorFacts facts;
  Scales scales;
};

/// A sparse matrix that owns its CSR arrays.
template <class W>
struct HostCsr {
  Graph pattern;
  std::vector<W> values;
};

/// Entry (i, j) of lower · diagonal · upper is entry (row_order[i], column_order[j]) of the scaled matrix.
template <class W>
struct FactorMatrices {
  HostCsr<W> lower, diagonal, upper_transposed;
};

struct FactorOrder {
  std::vector<std::int64_t> row_order, column_order;
  std::vector<double> row_scale, column_scale;
};

/// Factors that can be looked into. What a caller sees of Cholesky has no scaling, and has the root of D in
/// each triangle; what they see of LU has D in U.
template <class W>
class OpenFactors : public DirectFactors<W> {
 public:
  virtual const std::shared_ptr<const Symbolic>& symbolic() const = 0;
  /// The largest pivot that is not listed as zero, although it shows a singular value at rounding level; or
  /// 0.
  virtual double largest_hidden_zero() const = 0;
  virtual Inertia inertia() const = 0;
  virtual FactorOrder order() const = 0;
  virtual FactorMatrices<W> matrices() const = 0;
  /// From the rows of A to those of the factors; and from the factors' columns to those of A.
  virtual void solve_lower(ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  virtual void solve_upper(ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  /// Entry (j, i) of A⁻¹ for each (i, j) of that pattern, all of which the factors' pattern must hold.
  virtual std::vector<W> selected_inverse(const GraphView& pattern) const = 0;
};

}  // namespace spargo::detail
